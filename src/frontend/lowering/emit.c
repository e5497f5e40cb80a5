/* emit.c: appends nodes to the current block. */
#include <string.h>

#include "frontend/lowering/lowering.h"

Node *emit_node(Lowering *fn, NodeKind kind, Var *const *inputs, int count)
{
    for (int i = 0; i < count; i++) {
        if (!inputs[i]) return NULL;
    }
    if (!compiler_spend(fn->compiler, 1 + count / 8, fn->span)) return NULL;
    Node *node = node_new(fn->function, kind, (Site){.span = fn->span}, inputs, count, fn->err);
    if (node) block_append(fn->block, node);
    return node;
}

bool emit_terminator(Lowering *fn, NodeKind kind, Node *target, Var *const *inputs, int count)
{
    Node *node = emit_node(fn, kind, inputs, count);
    if (!node) return false;
    node->target = target;
    fn->block = NULL;
    return true;
}

static Var *emit_value(Lowering *fn, NodeKind kind, const Type *type, Var *const *inputs, int count)
{
    Node *node = type ? emit_node(fn, kind, inputs, count) : NULL;
    return node ? node_add_output(fn->function, node, type, fn->err) : NULL;
}

Var *emit_complex(Lowering *fn, double real, double imaginary)
{
    const Type *type = type_simple(TYPE_FLOAT);
    Var *first = emit_constant(fn, type, value_float(real));
    return CALL(fn, "builtins.complex", first, emit_constant(fn, type, value_float(imaginary)));
}

Var *emit_constant(Lowering *fn, const Type *type, Value value)
{
    /* The graph holds no complex constants. */
    if (value.kind == VALUE_COMPLEX) return emit_complex(fn, value.number->parts[0], value.number->parts[1]);
    Var *var = emit_value(fn, NODE_CONSTANT, type, NULL, 0);
    if (var) var->node->constant = value;
    return var;
}

Var *emit_none(Lowering *fn)
{
    return emit_constant(fn, type_simple(TYPE_NONE), value_none());
}

Var *emit_bool(Lowering *fn, bool truth)
{
    return emit_constant(fn, type_simple(TYPE_BOOL), value_bool(truth));
}

Var *emit_int(Lowering *fn, int64_t number)
{
    return emit_constant(fn, type_simple(TYPE_INT), value_int(number));
}

Var *emit_string(Lowering *fn, const char *text)
{
    Value value;
    if (!text || !string_constant(fn->arena, text, strlen(text), &value, fn->err)) return NULL;
    return emit_constant(fn, type_simple(TYPE_STR), value);
}

Var *emit_cast(Lowering *fn, Var *var, const Type *type)
{
    if (!var || !type) return NULL;
    return type_equal(var->type, type) ? var : emit_value(fn, NODE_CAST, type, VARS(strip_casts(var)));
}

Var *emit_op(Lowering *fn, const Op *op, const Type *type, Var *const *inputs, int count)
{
    Var *var = emit_value(fn, NODE_OP, type, inputs, count);
    if (var) var->node->op = op;
    if (op->id == ID_RANDOM) fn->compiler->draws = true;
    return var;
}

Var *emit_primitive(Lowering *fn, const char *name, const Type *type, Var *const *inputs, int count)
{
    const Overloads *overloads = library_find(fn->compiler, name);
    if (!overloads) return refuse(fn, fn->span, "the operator table lacks %s", name);
    return emit_op(fn, overloads->items[0]->op, type, inputs, count);
}

Var *emit_call(Lowering *fn, Function *callee, Var *const *inputs, int count)
{
    if (!callee) return NULL;
    if (!callee->result)
        return refuse(fn, fn->span, "'%s' is recursive, so its result needs a type: add '-> TYPE' to it", callee->name);
    const Node *constant = function_as_constant(callee);
    if (constant)
        return emit_cast(fn, emit_constant(fn, constant->outputs[0]->type, constant->constant), callee->result);
    Var *var = emit_value(fn, NODE_CALL, callee->result, inputs, count);
    if (var) var->node->callee = callee;
    return var;
}

Var *emit_tuple(Lowering *fn, Var *const *items, int count)
{
    const Type **types = arena_raw(fn->arena, count, sizeof *types, fn->err);
    if (!types) return NULL;
    for (int i = 0; i < count; i++)
        types[i] = items[i] ? items[i]->type : NULL;
    return emit_primitive(fn, "prim.tuple", type_build(fn->arena, TYPE_TUPLE, types, count, fn->err), items, count);
}

Var *emit_field(Lowering *fn, Var *record, int index)
{
    if (!record) return NULL;
    const Node *display = fresh_from(record, ID_TUPLE);
    if (display) return emit_cast(fn, display->inputs[index], record->type->items[index]);
    return emit_primitive(fn, "prim.field", record->type->items[index], VARS(record, emit_int(fn, index)));
}

bool emit_raise(Lowering *fn, const char *kind, Var *message)
{
    return message && emit_primitive(fn, "prim.raise", type_simple(TYPE_NONE), VARS(emit_string(fn, kind), message)) &&
           emit_terminator(fn, NODE_UNREACHABLE, NULL, NULL, 0);
}

const Value *constant_of(const Var *var)
{
    return var->node && var->node->kind == NODE_CONSTANT ? &var->node->constant : NULL;
}

Node *fresh_from(const Var *var, OpId id)
{
    return var && !var->name && node_is_op(var->node, id) ? var->node : NULL;
}

Var *strip_casts(Var *var)
{
    while (var->node && var->node->kind == NODE_CAST)
        var = var->node->inputs[0];
    return var;
}

bool vars_push(Lowering *fn, Vars *vars, Var *var)
{
    if (!var || !ARENA_RESERVE(fn->function->arena, vars->items, vars->capacity, vars->count + 1, fn->err))
        return false;
    vars->items[vars->count++] = var;
    return true;
}

bool vars_push_fields(Lowering *fn, Vars *vars, Var *tuple)
{
    for (int i = 0; i < tuple->type->count; i++) {
        if (!vars_push(fn, vars, emit_field(fn, tuple, i))) return false;
    }
    return true;
}
