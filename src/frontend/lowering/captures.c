/* captures.c: closure conversion. A function that was lowered within another may have used that one's variables. */
#include "base/address_map.h"
#include "frontend/lowering/lowering.h"

static bool note_own(AddressMap *ids, Var *const *vars, int count, Error *err)
{
    for (int i = 0; i < count; i++) {
        if (!address_map_put(ids, vars[i], 0, err)) return false;
    }
    return true;
}

/* A constant is made again, since an option may have to stay one. */
static Var *own_copy(Lowering *fn, Function *function, Var *outer, Vars *captured)
{
    if (constant_of(outer))
        return constant_before(function, function->body->first, outer->type, *constant_of(outer), fn->err);
    return vars_push(fn, captured, outer) ? block_add_param(function, function->body, outer->type, fn->err) : NULL;
}

/* The map gives 0 for the function's own variables, and for others the position of their copy, from 1. */
static bool replace_foreign(Lowering *fn, Function *function, AddressMap *positions, Vars *captured)
{
    Vars copies = {0};
    if (!note_own(positions, function->body->params, function->body->param_count, fn->err)) return false;
    FOR_EACH_NESTED (node, function->body) {
        for (int i = 0; i < node->input_count; i++) {
            size_t position;
            if (!address_map_find(positions, node->inputs[i], &position)) {
                if (!vars_push(fn, &copies, own_copy(fn, function, node->inputs[i], captured))) return false;
                position = copies.count;
                if (!address_map_put(positions, node->inputs[i], position, fn->err)) return false;
            }
            if (position > 0 && copies.items) node->inputs[i] = copies.items[position - 1];
        }
        if (!note_own(positions, node->outputs, node->output_count, fn->err)) return false;
        if (node->kind == NODE_LOOP &&
            !note_own(positions, node->blocks[0]->params, node->blocks[0]->param_count, fn->err))
            return false;
    }
    return true;
}

bool capture_variables(Lowering *fn, Function *function, Vars *captured)
{
    AddressMap positions = {0};
    bool ok = replace_foreign(fn, function, &positions, captured);
    address_map_free(&positions);
    const Block *body = function->body;
    Parameter *params = ok ? arena_raw(fn->arena, body->param_count, sizeof *params, fn->err) : NULL;
    for (int i = 0; params && i < body->param_count; i++) {
        const char *name = body->params[i]->name;
        params[i] = i < function->param_count
                        ? function->params[i]
                        : (Parameter){.name = name ? name : "argument", .type = body->params[i]->type};
    }
    if (!params) return false;
    function->params = params;
    function->param_count = body->param_count;
    return true;
}
