/* operands.c: the inputs and outputs of nodes: literals, names, and lists of those. */
#include "base/memory.h"
#include "frontend/types/tensor_objects.h"
#include "import/export/importer.h"

enum { LAYOUT_SPARSE_COO = 1, LAYOUT_SPARSE_CSR = 2 };

typedef struct {
    const char *kind; /* A list of them has an `s` after it. */
    TypeKind type;
} LeafKind;

static const LeafKind leaf_kinds[] = {
    {"as_tensor", TYPE_TENSOR}, {"as_none", TYPE_NONE},       {"as_int", TYPE_INT},
    {"as_float", TYPE_FLOAT},   {"as_bool", TYPE_BOOL},       {"as_string", TYPE_STR},
    {"as_sym_int", TYPE_INT},   {"as_sym_float", TYPE_FLOAT}, {"as_sym_bool", TYPE_BOOL},
};

static const LeafKind *find_leaf_kind(const char *kind, const char *ending)
{
    for (size_t i = 0; i < COUNT_OF(leaf_kinds); i++) {
        if (names_equal(names_after(kind, leaf_kinds[i].kind), ending)) return &leaf_kinds[i];
    }
    return NULL;
}

const json_t *operand_parts(const json_t *operand, const char **kind)
{
    void *only = json_object_size(operand) == 1 ? json_object_iter((json_t *)operand) : NULL;
    *kind = only ? json_object_iter_key(only) : "";
    return only ? json_object_iter_value(only) : NULL;
}

static const char *name_within(const json_t *content)
{
    const char *name = json_text(json_object_get(content, "name"));
    return name ? name : json_text(json_object_get(content, "as_name"));
}

const char *operand_name(const json_t *operand)
{
    const char *kind;
    const json_t *content = operand_parts(operand, &kind);
    return find_leaf_kind(kind, "") ? name_within(content) : NULL;
}

const Type *operand_type(const json_t *operand)
{
    const char *kind;
    operand_parts(operand, &kind);
    const LeafKind *leaf = find_leaf_kind(kind, "");
    return leaf ? type_simple(leaf->type) : NULL;
}

static Var *lower_leaf(Importer *im, TypeKind type, const json_t *content)
{
    Lowering *fn = &im->fn;
    const char *name = name_within(content), *kind;
    if (name) {
        Var *var = names_find(&im->scope->values, name);
        if (var && (var->type->kind == type || (type == TYPE_TENSOR && tensor_object_in(var->type)))) return var;
        return damaged(im, "it has no %s named '%s'", spell(fn, type_simple(type)), name);
    }
    /* A symbolic number may be a literal after all. */
    if (json_is_object(content)) content = operand_parts(content, &kind);
    double real;
    if (type == TYPE_NONE) return emit_none(fn);
    if (type == TYPE_BOOL && json_is_boolean(content)) return emit_bool(fn, json_is_true(content));
    if (type == TYPE_INT && json_is_integer(content)) return emit_int(fn, json_integer_value(content));
    if (type == TYPE_STR && json_text(content)) return emit_string(fn, json_text(content));
    if (type == TYPE_FLOAT && content && json_as_float(content, &real))
        return emit_constant(fn, type_simple(type), value_float(real));
    return damaged(im, "an operand is not the %s that it claims to be", spell(fn, type_simple(type)));
}

static Var *lower_optional_tensor(Importer *im, const json_t *operand)
{
    const json_t *tensor = json_object_get(operand, "as_tensor");
    return tensor ? lower_leaf(im, TYPE_TENSOR, tensor) : emit_none(&im->fn);
}

/* A list of None stands for one of optional tensors. */
static Var *lower_list(Importer *im, TypeKind kind, const json_t *items)
{
    Vars vars = {0};
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        Var *var = kind == TYPE_NONE ? lower_optional_tensor(im, item) : lower_leaf(im, kind, item);
        if (!vars_push(&im->fn, &vars, var)) return NULL;
    }
    const Type *type = type_simple(kind);
    if (kind == TYPE_NONE) type = type_either(im->arena, type_simple(TYPE_TENSOR), type, im->err);
    return emit_primitive(&im->fn, "prim.list", type_list(im->arena, type, im->err), vars.items, vars.count);
}

static Var *lower_dtype(Importer *im, const json_t *number)
{
    DType dtype;
    if (!pt2_dtype(number, &dtype, im->err)) return NULL;
    return emit_constant(&im->fn, type_simple(TYPE_DTYPE), (Value){.kind = VALUE_DTYPE, .i = dtype});
}

/* The file numbers COO and CSR as scripts do. */
static Var *lower_layout(Importer *im, const json_t *number)
{
    json_int_t layout = json_integer_value(number);
    if (layout == LAYOUT_SPARSE_COO || layout == LAYOUT_SPARSE_CSR) return emit_int(&im->fn, layout);
    return pt2_check_layout(number, im->err) ? emit_int(&im->fn, 0) : NULL;
}

static Var *lower_memory_format(Importer *im, const json_t *number)
{
    /* Contiguous, channels last in 2-d and in 3-d, and preserving, as TorchScript numbers them. */
    static const int formats[] = {0, 2, 3, 1};
    json_int_t format = json_integer_value(number);
    if (format < 1 || format > (json_int_t)COUNT_OF(formats)) return damaged(im, "it has an unknown memory format");
    return emit_int(&im->fn, formats[format - 1]);
}

static Var *lower_complex(Importer *im, const json_t *number)
{
    Var *real = lower_leaf(im, TYPE_FLOAT, json_object_get(number, "real"));
    Var *imaginary = real ? lower_leaf(im, TYPE_FLOAT, json_object_get(number, "imag")) : NULL;
    return CALL(&im->fn, "builtins.complex", real, imaginary);
}

Var *lower_operand(Importer *im, const json_t *operand)
{
    Lowering *fn = &im->fn;
    const char *kind;
    const json_t *content = operand_parts(operand, &kind);
    const LeafKind *leaf = find_leaf_kind(kind, ""), *item = find_leaf_kind(kind, "s");
    if (leaf) return lower_leaf(im, leaf->type, content);
    if (item) return lower_list(im, item->type, content);
    if (names_equal(kind, "as_optional_tensor")) return lower_optional_tensor(im, content);
    if (names_equal(kind, "as_optional_tensors")) return lower_list(im, TYPE_NONE, content);
    if (names_equal(kind, "as_complex")) return lower_complex(im, content);
    if (names_equal(kind, "as_scalar_type")) return lower_dtype(im, content);
    if (names_equal(kind, "as_memory_format")) return lower_memory_format(im, content);
    if (names_equal(kind, "as_layout")) return lower_layout(im, content);
    /* Whichever device it was exported on, it means the one that the model runs on. */
    if (names_equal(kind, "as_device")) return call_operator(fn, "prim.run_device", NULL, 0);
    return refuse(fn, fn->span, "an operand of the kind '%s' is not supported", kind);
}

bool bind_value(Importer *im, const char *name, Var *var)
{
    if (!var) return false;
    if (!var->name && !(var->name = names_format(im->arena, im->err, "%s", name))) return false;
    return names_put(im->arena, &im->scope->values, name, var, im->err);
}

/* The program's types are those that the file declares, so `item()` and `**` give the number that it says. */
static Var *as_declared(Importer *im, Var *var, const Type *type)
{
    Lowering *fn = &im->fn;
    if (!var || var->type->kind == type->kind) return var;
    if (type->kind == TYPE_TENSOR && tensor_object_in(var->type)) return var;
    if (type_member(var->type, TYPE_TENSOR) && type->kind == TYPE_TENSOR) return CALL(fn, "_present_gradient", var);
    if (!type_is_plain_number(var->type) || !type_is_plain_number(type))
        return refuse(fn, fn->span, "the operator gives %s, where the file has %s", spell(fn, var->type),
                      spell(fn, type));
    if (type->kind == TYPE_BOOL) return CALL(fn, "builtins.bool", var);
    return CALL(fn, type->kind == TYPE_INT ? "builtins.int" : "builtins.float", var);
}

static Var *emit_item(Importer *im, Var *sequence, size_t index)
{
    Lowering *fn = &im->fn;
    if (sequence->type->kind == TYPE_LIST) return CALL(fn, "operator.getitem", sequence, emit_int(fn, (int64_t)index));
    if (sequence->type->kind == TYPE_TUPLE && index < (size_t)sequence->type->count)
        return emit_field(fn, sequence, (int)index);
    return refuse(fn, fn->span, "the operator gives fewer results than the file has");
}

bool bind_operand(Importer *im, const json_t *operand, Var *var)
{
    const char *name = operand_name(operand);
    if (!var) return false;
    if (name) return bind_value(im, name, as_declared(im, var, operand_type(operand)));
    const json_t *tensors = json_object_get(operand, "as_tensors");
    for (size_t i = 0; i < json_array_size(tensors); i++) {
        Var *item = as_declared(im, emit_item(im, var, i), type_simple(TYPE_TENSOR));
        if (!bind_value(im, text_at(json_array_get(tensors, i), "name"), item)) return false;
    }
    return true;
}

bool bind_outputs(Importer *im, const json_t *node, Var *result)
{
    const json_t *outputs = json_object_get(node, "outputs");
    if (!result) return false;
    if (json_array_size(outputs) == 1) return bind_operand(im, json_array_get(outputs, 0), result);
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        if (!bind_operand(im, json_array_get(outputs, i), emit_item(im, result, i))) return false;
    }
    return true;
}

/* Jansson has limited the depth. */
bool note_uses(Importer *im, const json_t *json)
{
    const char *name = name_within(json), *key;
    json_t *part;
    if (name && !names_put(im->arena, &im->scope->used, name, im, im->err)) return false;
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (!note_uses(im, json_array_get(json, i))) return false;
    }
    json_object_foreach((json_t *)json, key, part)
    {
        if (!names_equal(key, "as_graph") && !note_uses(im, part)) return false;
    }
    return true;
}
