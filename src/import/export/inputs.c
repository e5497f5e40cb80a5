/* inputs.c: the parameters of `forward`, and the way from them to the graph's inputs. */
#include <inttypes.h>

#include "import/export/importer.h"

/* The file has a pair: the positional arguments, and a dict of the others. */
static bool read_arguments(Importer *im, const json_t *operands)
{
    Structure pair, *all = &im->arguments;
    size_t next = 0;
    if (!structure_read(im, "in_spec", &pair) || !structure_fill(im, &pair, operands, &next)) return false;
    if (pair.count != 2 || pair.parts[0].kind != STRUCTURE_TUPLE || pair.parts[1].kind != STRUCTURE_DICT ||
        next < json_array_size(operands))
        return damaged(im, "its arguments do not fit their structure");
    int positional = pair.parts[0].count;
    *all = (Structure){.kind = STRUCTURE_DICT, .count = positional + pair.parts[1].count};
    if (!(all->parts = arena_raw(im->arena, all->count, sizeof *all->parts, im->err))) return false;
    const json_t *names = json_object_get(call_signature(im), "forward_arg_names");
    for (int i = 0; i < all->count; i++) {
        Structure *part = &all->parts[i];
        *part = i < positional ? pair.parts[0].parts[i] : pair.parts[1].parts[i - positional];
        const char *name = json_text(json_array_get(names, i));
        if (!part->key && name) part->key = names_format(im->arena, im->err, "%s", name);
        if (!part->key && !name) part->key = names_format(im->arena, im->err, "arg_%d", i);
        if (!(part->label = part->key)) return false;
    }
    return true;
}

/* A Python value that was fixed at export can only be given again, so it may be left out. */
static bool give_default(Importer *im, const Structure *argument, Parameter *param)
{
    if (argument->kind != STRUCTURE_LEAF || operand_name(argument->operand)) return true;
    if (!module_tree_begin(&im->exported->tree, "default", NULL, 0, &im->fn, im->err)) return false;
    return (param->default_value = module_tree_finish(&im->fn, lower_operand(im, argument->operand)));
}

/* The file has no line for it, so messages show one that is made up. */
static Span place_of_signature(Importer *im)
{
    Text line = {0};
    text_puts(&line, "forward(");
    for (int i = 0; i < im->arguments.count; i++)
        text_printf(&line, "%s%s", i > 0 ? ", " : "", im->arguments.parts[i].key);
    text_putc(&line, ')');
    Span span = place_of_text(im, im->path, 1, text_string(&line));
    text_free(&line);
    return span;
}

Function *declare_forward(Importer *im, const json_t *operands)
{
    ModuleTree *tree = &im->exported->tree;
    if (!read_arguments(im, operands)) return NULL;
    int count = im->arguments.count;
    if (count >= MAX_PARAMETERS) return refuse(im, (Span){0}, "it has more than %d arguments", MAX_PARAMETERS - 1);
    Parameter *params = arena_alloc(im->arena, 1 + count, sizeof *params, im->err);
    if (!params) return NULL;
    params[0] = (Parameter){.name = "self", .type = tree->root.type};
    for (int i = 0; i < count; i++) {
        Structure *argument = &im->arguments.parts[i];
        params[1 + i] = (Parameter){.name = argument->key, .type = structure_type(im, argument, true)};
        if (!params[1 + i].type || !give_default(im, argument, &params[1 + i])) return NULL;
    }
    Span span = place_of_signature(im);
    if (!span.source || !module_tree_begin(tree, "forward", params, 1 + count, &im->fn, im->err)) return NULL;
    im->fn.span = im->fn.function->span = span;
    return im->fn.function;
}

static const char *label_of(Importer *im, const Structure *whole, const Structure *part)
{
    if (!part->key) return names_format(im->arena, im->err, "%s[%" PRId64 "]", whole->label, part->index);
    return names_format(im->arena, im->err, whole->class_name ? "%s.%s" : "%s['%s']", whole->label, part->key);
}

/* An item of a list or dict that holds several types. */
static Var *emit_narrowed(Importer *im, Var *item, const Structure *part)
{
    Lowering *fn = &im->fn;
    if (!item || type_equal(item->type, part->type)) return item;
    Var *fits = emit_primitive(fn, "prim.isinstance", type_simple(TYPE_BOOL), &item, 1);
    if (!fits || !part->label) return NULL;
    fits->node->data = part->type;
    Var *label = emit_string(fn, part->label), *wanted = emit_string(fn, spell(fn, part->type));
    return CALL(fn, "_check_exported_type", label, fits, wanted) ? emit_cast(fn, item, part->type) : NULL;
}

static Var *emit_part(Importer *im, const Structure *whole, int position)
{
    Lowering *fn = &im->fn;
    if (whole->type->kind == TYPE_TUPLE) return emit_field(fn, whole->var, position);
    const Structure *part = &whole->parts[position];
    return emit_narrowed(im, CALL(fn, "operator.getitem", whole->var, emit_key(im, part)), part);
}

static bool check_length(Importer *im, const Structure *structure)
{
    Lowering *fn = &im->fn;
    if (structure->type->kind == TYPE_TUPLE) return true;
    Var *label = emit_string(fn, structure->label), *length = emit_length(fn, structure->var);
    return CALL(fn, "_check_exported_length", label, length, emit_int(fn, structure->count));
}

static bool unpack(Importer *im, Structure *structure, Var *var)
{
    if (!(structure->var = var) || !structure->label) return false;
    if (strlen(structure->label) > MAX_LABEL_BYTES)
        return refuse(im, (Span){0}, "the name of an input is over the limit of %d bytes", MAX_LABEL_BYTES);
    if (++im->part_count > MAX_INPUT_PARTS)
        return refuse(im, (Span){0}, "its arguments have more than %d parts", MAX_INPUT_PARTS);
    if (structure->kind == STRUCTURE_LEAF) {
        if (!ARENA_RESERVE(im->arena, im->leaves, im->leaf_capacity, im->leaf_count + 1, im->err)) return false;
        im->leaves[im->leaf_count++] = structure;
        return !operand_name(structure->operand) || bind_operand(im, structure->operand, var);
    }
    if (!check_length(im, structure)) return false;
    for (int i = 0; i < structure->count; i++) {
        structure->parts[i].label = label_of(im, structure, &structure->parts[i]);
        if (!unpack(im, &structure->parts[i], emit_part(im, structure, i))) return false;
    }
    return true;
}

bool unpack_arguments(Importer *im)
{
    for (int i = 0; i < im->arguments.count; i++) {
        if (!unpack(im, &im->arguments.parts[i], im->fn.function->body->params[1 + i])) return false;
    }
    return true;
}
