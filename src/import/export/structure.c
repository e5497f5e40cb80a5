/* structure.c: the nesting of arguments and results. The file holds it as JSON within a string, and a dict's keys as
 * JSON within a string of that. */
#include "import/export/importer.h"

enum { SPEC_PROTOCOL = 1 };

static json_t *parse_embedded(Importer *im, const char *text)
{
    return json_parse(text, strlen(text), "the structure of its arguments or result", 1, im->err);
}

static bool take_keys(Importer *im, Structure *structure, const json_t *keys)
{
    if (json_array_size(keys) != (size_t)structure->count) return damaged(im, "a dict has too few or too many keys");
    for (int i = 0; i < structure->count; i++) {
        const json_t *key = json_array_get(keys, i);
        Structure *part = &structure->parts[i];
        bool is_like_first = json_typeof(key) == json_typeof(json_array_get(keys, 0));
        if (!is_like_first || (!json_text(key) && !json_is_integer(key)))
            return refuse(im, (Span){0}, "the keys of a dict in its signature must be all strings or all ints");
        part->index = json_integer_value(key);
        if (json_text(key) && !(part->key = names_format(im->arena, im->err, "%s", json_text(key)))) return false;
    }
    return true;
}

static bool read_named_tuple(Importer *im, Structure *structure, const char *class_name)
{
    const json_t *definition = json_object_get(json_object_get(im->module, "treespec_namedtuple_fields"), class_name);
    const json_t *fields = json_object_get(definition, "field_names");
    if (!json_text(json_array_get(fields, 0))) return true;
    const char *dot = strrchr(class_name, '.');
    structure->class_name = names_format(im->arena, im->err, "%s", dot ? dot + 1 : class_name);
    return structure->class_name && take_keys(im, structure, fields);
}

/* A defaultdict has more than its keys, and a dataclass lists the fields that are None after the others. */
static const json_t *keys_within(const json_t *context)
{
    if (json_is_object(context)) return json_object_get(context, "dict_context");
    return json_is_array(json_array_get(context, 0)) ? json_array_get(context, 0) : context;
}

/* A class that somebody registered, such as the output of a model of `transformers`, is a dict if it names its parts.
 * Otherwise it is a tuple. */
static bool read_kind(Importer *im, Structure *structure, const char *type, const json_t *context)
{
    bool is_list = names_equal(type, "builtins.list") || strstr(type, ".immutable_list");
    structure->kind = is_list ? STRUCTURE_LIST : STRUCTURE_TUPLE;
    const char *text = json_text(context);
    if (names_equal(type, "collections.namedtuple")) return !text || read_named_tuple(im, structure, text);
    json_t *parsed = NULL;
    if (text && text[0] == '[' && !(context = parsed = parse_embedded(im, text))) return false;
    const json_t *keys = keys_within(context);
    bool is_dict = names_equal(type, "builtins.dict") || names_equal(type, "collections.OrderedDict") ||
                   (json_text(json_array_get(keys, 0)) && json_array_size(keys) == (size_t)structure->count);
    if (is_dict) structure->kind = STRUCTURE_DICT;
    bool ok = !is_dict || take_keys(im, structure, keys);
    json_decref(parsed);
    return ok;
}

static bool read_tree(Importer *im, const json_t *tree, int depth, Structure *structure)
{
    const char *type = json_text(json_object_get(tree, "type"));
    const json_t *children = json_object_get(tree, "children_spec");
    if (!type) return true;
    if (depth == MAX_STRUCTURE_DEPTH)
        return refuse(im, (Span){0}, "its arguments or result are nested more than %d deep", MAX_STRUCTURE_DEPTH);
    if (!compiler_spend(im->fn.compiler, json_array_size(children), (Span){0})) return false;
    structure->count = (int)json_array_size(children);
    structure->parts = arena_alloc(im->arena, structure->count, sizeof *structure->parts, im->err);
    if (!structure->parts) return false;
    for (int i = 0; i < structure->count; i++) {
        structure->parts[i].index = i;
        if (!read_tree(im, json_array_get(children, i), depth + 1, &structure->parts[i])) return false;
    }
    return read_kind(im, structure, type, json_object_get(tree, "context"));
}

bool structure_read(Importer *im, const char *key, Structure *structure)
{
    *structure = (Structure){0};
    json_t *spec = parse_embedded(im, text_at(call_signature(im), key));
    bool ok = spec != NULL;
    if (ok && json_integer_value(json_array_get(spec, 0)) != SPEC_PROTOCOL)
        ok = error_set(im->err, "its %s is in a protocol that tsi does not read", key);
    ok = ok && read_tree(im, json_array_get(spec, 1), 0, structure);
    json_decref(spec);
    return ok;
}

bool structure_fill(Importer *im, Structure *structure, const json_t *operands, size_t *next)
{
    for (int i = 0; i < structure->count; i++) {
        if (!structure_fill(im, &structure->parts[i], operands, next)) return false;
    }
    if (structure->kind != STRUCTURE_LEAF) return true;
    structure->operand = json_array_get(operands, (*next)++);
    if (!structure->operand) return damaged(im, "its arguments or result have too many leaves");
    structure->type = operand_type(structure->operand);
    const char *kind;
    operand_parts(structure->operand, &kind);
    return structure->type || refuse(im, (Span){0}, "an argument or result of the kind '%s' is not supported", kind);
}

static const Type *named_tuple_type(Importer *im, const Structure *structure, const Type *plain, const char *name)
{
    Class *class = arena_alloc(im->arena, 1, sizeof *class, im->err);
    const char **fields = arena_raw(im->arena, structure->count, sizeof *fields, im->err);
    if (!plain || !class || !fields) return NULL;
    for (int i = 0; i < structure->count; i++)
        fields[i] = structure->parts[i].key;
    *class = (Class){.type = *plain, .members.module = &class->members, .state = CLASS_COMPLETE};
    class->type.name = name;
    class->type.fields = fields;
    return &class->type;
}

/* As source types a list or dict, in which numbers of two kinds are Scalars. */
static const Type *widened(Importer *im, const Type *common, const Type *item)
{
    for (TypeKind kind = TYPE_BOOL; im->is_argument && type_is_plain_number(item) && kind <= TYPE_FLOAT; kind++) {
        if (kind != item->kind && type_member(common, kind)) item = type_simple(TYPE_SCALAR);
    }
    return type_either(im->arena, common, item, im->err);
}

const Type *structure_type(Importer *im, Structure *structure, bool is_input)
{
    if (structure->kind == STRUCTURE_LEAF) return structure->type;
    const Type **items = arena_raw(im->arena, structure->count, sizeof *items, im->err);
    const Type *common = type_simple(TYPE_TENSOR);
    bool is_mixed = false;
    for (int i = 0; items && i < structure->count; i++) {
        if (!(items[i] = structure_type(im, &structure->parts[i], is_input))) return NULL;
        is_mixed |= !type_equal(items[i], items[0]);
        if (structure->kind == STRUCTURE_TUPLE) continue;
        if (!(common = i == 0 ? items[0] : widened(im, common, items[i]))) return NULL;
    }
    if (!items) return NULL;
    bool has_names = structure->count == 0 || structure->parts[0].key;
    /* JSON could not say which member of a union an array is. A host can give a named tuple as a dict too, but
     * source cannot. */
    bool needs_record = is_input && is_mixed && !im->is_argument;
    bool is_record = needs_record && (has_names || structure->kind == STRUCTURE_LIST);
    if (structure->kind == STRUCTURE_TUPLE || is_record) {
        const Type *tuple = type_build(im->arena, TYPE_TUPLE, items, structure->count, im->err);
        const char *name = structure->kind == STRUCTURE_DICT ? "Fields" : structure->class_name;
        return structure->type = name ? named_tuple_type(im, structure, tuple, name) : tuple;
    }
    if (structure->kind == STRUCTURE_LIST) return structure->type = type_list(im->arena, common, im->err);
    if (needs_record) return refuse(im, (Span){0}, "an argument that is a dict by ints must hold one type");
    const Type *pair[] = {type_simple(has_names ? TYPE_STR : TYPE_INT), common};
    return structure->type = type_build(im->arena, TYPE_DICT, pair, 2, im->err);
}

Var *emit_key(Importer *im, const Structure *part)
{
    return part->key ? emit_string(&im->fn, part->key) : emit_int(&im->fn, part->index);
}

Var *emit_structure(Importer *im, const Structure *structure)
{
    static const char *const makers[] = {
        [STRUCTURE_TUPLE] = "prim.tuple", [STRUCTURE_LIST] = "prim.list", [STRUCTURE_DICT] = "prim.dict"};
    if (structure->kind == STRUCTURE_LEAF) return lower_operand(im, structure->operand);
    Vars parts = {0};
    for (int i = 0; i < structure->count; i++) {
        const Structure *part = &structure->parts[i];
        if (structure->kind == STRUCTURE_DICT && !vars_push(&im->fn, &parts, emit_key(im, part))) return NULL;
        if (!vars_push(&im->fn, &parts, emit_structure(im, part))) return NULL;
    }
    return emit_primitive(&im->fn, makers[structure->kind], structure->type, parts.items, parts.count);
}
