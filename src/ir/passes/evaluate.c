#include "ir/passes/evaluate.h"

#include "runtime/module_slots.h"

enum { MAX_CONSTANT_ARGS = 8 };

static bool is_number_kind(TypeKind kind)
{
    return kind == TYPE_BOOL || kind == TYPE_INT || kind == TYPE_FLOAT;
}

/* Whether every value of `type` is one of `wider` too. */
static bool type_within(const Type *type, const Type *wider)
{
    if (wider->kind == TYPE_ANY || type_equal(type, wider)) return true;
    if (type->kind == TYPE_UNION) {
        for (int i = 0; i < type->count; i++) {
            if (!type_within(type->items[i], wider)) return false;
        }
        return true;
    }
    for (int i = 0; wider->kind == TYPE_UNION && i < wider->count; i++) {
        if (type_within(type, wider->items[i])) return true;
    }
    return wider->kind == TYPE_SCALAR && is_number_kind(type->kind);
}

/* As a set of TypeKinds, what a value of the type may turn out to be. Bools, ints and dtypes count as one. */
static unsigned possible_kinds(const Type *type)
{
    unsigned kinds = 0;
    switch (type->kind) {
    case TYPE_ANY:
    case TYPE_VARIABLE:
        return ~kinds;
    case TYPE_UNION:
        for (int i = 0; i < type->count; i++)
            kinds |= possible_kinds(type->items[i]);
        return kinds;
    case TYPE_SCALAR:
        return 1u << TYPE_INT | 1u << TYPE_FLOAT | 1u << TYPE_COMPLEX;
    case TYPE_BOOL:
    case TYPE_DTYPE:
        return 1u << TYPE_INT;
    default:
        return 1u << type->kind;
    }
}

static bool evaluate_cast(Rewrite *rewrite, Node *node)
{
    Var *origin = var_origin(node->inputs[0]);
    const Type *type = node->outputs[0]->type;
    if (type_within(node->inputs[0]->type, type)) return rewrite_node_to_var(rewrite, node, node->inputs[0]);
    if (type_within(origin->type, type)) return rewrite_node_to_var(rewrite, node, origin);
    return true;
}

static bool may_be(Var *var, const Type *type)
{
    return (possible_kinds(var->type) & possible_kinds(var_origin(var)->type) & possible_kinds(type)) != 0;
}

static void evaluate_type_test(Rewrite *rewrite, Node *node, Var *var, const Type *type)
{
    if (!may_be(var, type)) {
        rewrite_node_to_constant(rewrite, node, value_bool(false));
    } else if (type_within(var->type, type) || type_within(var_origin(var)->type, type)) {
        rewrite_node_to_constant(rewrite, node, value_bool(true));
    }
}

/* Whether the union has no list or dict but the one that is tested for. */
static bool kind_decides(const Type *type, const Type *test)
{
    if (type->kind != TYPE_UNION || (test->kind != TYPE_LIST && test->kind != TYPE_DICT)) return false;
    for (int i = 0; i < type->count; i++) {
        if ((possible_kinds(type->items[i]) & 1u << test->kind) && !type_equal(type->items[i], test)) return false;
    }
    return true;
}

static void evaluate_isinstance(Rewrite *rewrite, Node *node)
{
    if (kind_decides(node->inputs[0]->type, node->data)) node->op = op_find(ID_HAS_KIND);
    evaluate_type_test(rewrite, node, node->inputs[0], node->data);
}

static void evaluate_identity(Rewrite *rewrite, Node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        const Type *other = var_origin(node->inputs[1 - i])->type;
        if (other->kind == TYPE_NONE) evaluate_type_test(rewrite, node, node->inputs[i], other);
    }
}

static bool evaluate_field(Rewrite *rewrite, Node *node)
{
    const Node *tuple = var_origin(node->inputs[0])->node;
    if (!node_is_op(tuple, ID_TUPLE) || !var_is_constant(node->inputs[1])) return true;
    int64_t index = node->inputs[1]->node->constant.i;
    return index < 0 || index >= tuple->input_count || rewrite_node_to_var(rewrite, node, tuple->inputs[index]);
}

static bool evaluate_tuple_to_list(Rewrite *rewrite, Node *node)
{
    const Node *tuple = var_origin(node->inputs[0])->node;
    if (!node_is_op(tuple, ID_TUPLE)) return true;
    node->op = op_find(ID_LIST);
    node->input_count = 0;
    rewrite->changed = true;
    for (int i = 0; i < tuple->input_count; i++) {
        if (!node_add_input(rewrite->function, node, tuple->inputs[i], rewrite->err)) return false;
    }
    return true;
}

/* Once the module is known, a plain attribute is a constant, and an optional tensor is known to be there. */
static bool evaluate_attribute(Rewrite *rewrite, Node *node)
{
    const Attribute *attribute = node->data;
    Var *module = var_origin(node->inputs[0]), *result = node->outputs[0];
    if (!var_is_constant(module) || !may_be(node->inputs[0], module->type)) return true;
    if (module->type->kind == TYPE_ENUM && !type_within(module->type, node->inputs[0]->type)) return true;
    node->inputs[0] = module;
    if (attribute->is_settable) return true;
    Value value = module_slots_at(attribute->module_slots, attribute->slots[module->node->constant.member]);
    const Type *constant_type = module_slots_constant_type(value);
    if (value.kind == VALUE_TENSOR) result->type = type_simple(TYPE_TENSOR);
    if (!constant_type) return true;
    result->type = constant_type;
    rewrite_node_to_constant(rewrite, node, value);
    return true;
}

/* Text is left to run time, since it may be of any size; so are devices, which depend on the options. */
static bool gives_plain_value(const Node *node)
{
    TypeKind kind = node->outputs[0]->type->kind;
    return is_number_kind(kind) || kind == TYPE_SCALAR || kind == TYPE_DTYPE || kind == TYPE_NONE;
}

/* A builtin that fails is left in place, to fail if it is ever reached. */
static void evaluate_builtin(Rewrite *rewrite, Node *node)
{
    if (!node->op->builtin || node->op->flags & (OP_WRITES | OP_VARIES) || !gives_plain_value(node)) return;
    if (node->input_count == 0 || node->input_count > MAX_CONSTANT_ARGS) return;
    Value args[MAX_CONSTANT_ARGS];
    for (int i = 0; i < node->input_count; i++) {
        const Var *origin = var_origin(node->inputs[i]);
        if (!var_is_constant(origin) || !may_be(node->inputs[i], origin->type)) return;
        args[i] = origin->node->constant;
        if (args[i].kind == VALUE_DEVICE) return;
    }
    Context ctx = {.example = ALL_EXAMPLES};
    Call call = {.ctx = &ctx, .op = node->op, .type = node->outputs[0]->type, .data = node->data, .args = args};
    call.count = node->input_count;
    Value result;
    Error ignored;
    if (node->op->builtin(&call, &result, &ignored)) rewrite_node_to_constant(rewrite, node, result);
    arena_free(&ctx.scratch);
}

bool evaluate_node(Rewrite *rewrite, Node *node)
{
    if (node->kind == NODE_CAST) return evaluate_cast(rewrite, node);
    if (node_is_op(node, ID_FIELD)) return evaluate_field(rewrite, node);
    if (node_is_op(node, ID_ATTRIBUTE)) return evaluate_attribute(rewrite, node);
    if (node_is_op(node, ID_TUPLE_TO_LIST)) return evaluate_tuple_to_list(rewrite, node);
    if (node_is_op(node, ID_IS)) evaluate_identity(rewrite, node);
    if (node_is_op(node, ID_ISINSTANCE) || node_is_op(node, ID_HAS_KIND)) evaluate_isinstance(rewrite, node);
    if (node->kind == NODE_OP) evaluate_builtin(rewrite, node);
    return true;
}
