/* attributes.c: the attributes of a tree's modules as a host sees them, by dotted names. */
#include <string.h>

#include "import/tree_builder.h"

enum { MAX_NAMES_BYTES = 64 << 20 }; /* Modules may be shared, so a small file can have very many names. */

static const char FIXED_TENSOR[] =
    "the program was exported for the shape and dtype that '%s' has, so it must keep them";

typedef struct {
    Value module;
    Member *member;
    const Type *type;
} Found;

static bool is_hidden(const char *name)
{
    return names_equal(name, "_is_full_backward_hook"); /* PyTorch gives every module one. */
}

/* Loading has limited the depth. */
static bool list_names(Value module, Text *prefix, size_t *spent, Text *names, Error *err)
{
    const ModuleClass *class = module_class_of(module.type);
    size_t length = prefix->length;
    for (const Member *member = class->members; member < class->members + class->count; member++) {
        prefix->length = length;
        text_puts(prefix, member->attribute.name);
        *spent += prefix->length + 1;
        if (*spent > MAX_NAMES_BYTES) return error_set(err, "the model has too many attributes to list");
        Value value = member_value(member, module);
        if (value_is_module(value)) {
            text_putc(prefix, '.');
            if (!list_names(value, prefix, spent, names, err)) return false;
        } else if (!is_hidden(member->attribute.name)) {
            text_append(names, text_string(prefix), prefix->length);
            text_putc(names, '\0');
        }
    }
    return true;
}

bool module_tree_attribute_names(const ModuleTree *tree, Text *names, Error *err)
{
    Text prefix = {0};
    size_t spent = 0;
    bool ok = list_names(tree->root, &prefix, &spent, names, err) && (!prefix.failed || error_out_of_memory(err));
    text_free(&prefix);
    return ok;
}

static bool report_missing(Value module, const char *name, Error *err)
{
    Suggestion suggestion = {.wanted = name};
    suggestion_offer_all(&suggestion, &module_class_of(module.type)->by_name, "");
    return error_set(err, "the module %s has no attribute '%s'%s", module.type->name, name,
                     suggestion_text(&suggestion));
}

static bool find(ModuleTree *tree, const char *path, Found *found, Error *err)
{
    const char *name = path;
    if (!module_tree_find_owner(tree, &name, &found->module, err)) return false;
    found->member = module_member(found->module.type, name);
    if (!found->member) return report_missing(found->module, name, err);
    if (value_is_module(member_value(found->member, found->module)))
        return error_set(err, "'%s' is a submodule; name one of its attributes", path);
    tree->compiler->err = err;
    found->type = member_type(tree->compiler, class_of(found->module.type), found->member);
    return found->type;
}

const Type *module_tree_attribute_type(ModuleTree *tree, const char *name, Error *err)
{
    Found found;
    return find(tree, name, &found, err) ? found.type : NULL;
}

static bool are_alike(const Tensor *a, const Tensor *b)
{
    return a->dtype == b->dtype && a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

bool module_tree_set(ModuleTree *tree, const char *name, Value value, Error *err)
{
    Found found;
    if (!find(tree, name, &found, err)) return false;
    Value *place = &tree->module_slots.slots.list->items[found.member->attribute.slots[found.module.member]];
    if (found.member->is_cell) place = &place->list->items[0];
    if (tree->has_fixed_tensors && !are_alike(place->tensor, value.tensor)) return error_set(err, FIXED_TENSOR, name);
    value_release(*place);
    *place = value_retain(value);
    /* What __setstate__ called may have the old value in it. */
    if (found.type->kind != TYPE_TENSOR) tree->compiler->generation++;
    return module_slots_group(&tree->module_slots, err);
}

Function *module_tree_getter(ModuleTree *tree, const char *name, Error *err)
{
    Found found;
    Lowering fn;
    if (!find(tree, name, &found, err) || !module_tree_begin(tree, name, NULL, 0, &fn, err)) return NULL;
    Var *module = emit_constant(&fn, found.module.type, found.module);
    return module_tree_finish(&fn, module ? emit_module_attribute(&fn, module, found.member) : NULL);
}

static bool emit_set(Lowering *fn, const Found *found, Var *value)
{
    Attribute *attribute = &found->member->attribute;
    Var *module = emit_constant(fn, found->module.type, found->module);
    if (!module) return false;
    if (found->member->is_cell) return emit_set_module_attribute(fn, module, attribute->name, value, fn->span);
    Var *done = emit_primitive(fn, "prim.set_attribute", type_simple(TYPE_NONE), VARS(module, value));
    if (!done) return false;
    done->node->data = attribute;
    /* Code relies on the saved value of any attribute but a plain tensor, so it must be compiled again. */
    if (found->type->kind != TYPE_TENSOR && !attribute->is_settable) {
        attribute->is_settable = true;
        fn->compiler->generation++;
    }
    return true;
}

static bool emit_check_alike(Lowering *fn, const Found *found, const char *name, Var *value)
{
    Var *module = emit_constant(fn, found->module.type, found->module);
    Var *old = module ? emit_module_attribute(fn, module, found->member) : NULL;
    const char *message = old ? names_format(fn->arena, fn->err, FIXED_TENSOR, name) : NULL;
    return message && CALL(fn, "_check_exported_attribute", old, value, emit_string(fn, message));
}

Function *module_tree_setter(ModuleTree *tree, const char *name, Error *err)
{
    Found found;
    Lowering fn;
    if (!find(tree, name, &found, err)) return NULL;
    if (!module_tree_begin(tree, name, &(Parameter){.name = "value", .type = found.type}, 1, &fn, err)) return NULL;
    Var *value = fn.function->body->params[0];
    bool ok = (!tree->has_fixed_tensors || emit_check_alike(&fn, &found, name, value)) && emit_set(&fn, &found, value);
    return module_tree_finish(&fn, ok ? emit_none(&fn) : NULL);
}

int module_tree_generation(const ModuleTree *tree)
{
    return tree->compiler->generation;
}
