#include "batch/transform/hoist.h"

#include "base/memory.h"
#include "ir/clone.h"

typedef struct {
    Function *body, *setup;
    Cloner cloner;
    bool *chosen;   /* By node id. */
    bool *awaited;  /* By variable id: it has moved to setup, and the body has not asked for it yet. */
    Node *tuple;    /* In setup: gathers what the body asks for. */
    Var **exported; /* The body's variables for the tuple's items. */
    int moved;      /* Nodes. */
} Split;

static bool export_inputs(Split *split, const Node *node, Error *err)
{
    for (int i = 0; i < node->input_count; i++) {
        Var *input = node->inputs[i];
        if (!split->awaited[input->id]) continue;
        split->awaited[input->id] = false;
        split->exported[split->tuple->input_count] = input;
        if (!node_add_input(split->setup, split->tuple, split->cloner.vars[input->id], err)) return false;
    }
    return true;
}

/* Setup gets the chosen nodes, and a copy of each constant that they might use. */
static bool move_chosen(Split *split, Block *block, Error *err)
{
    bool ok = true;
    for (Node *node = block->first, *next; ok && node; node = next) {
        next = node->next;
        if (split->chosen[node->id] || node->kind == NODE_CONSTANT) {
            Node *copy = clone_node(&split->cloner, node, err);
            if (!copy) return false;
            block_append(split->setup->body, copy);
        }
        if (split->chosen[node->id]) {
            for (int i = 0; i < node->output_count; i++)
                split->awaited[node->outputs[i]->id] = true;
            node_unlink(node);
            split->moved++;
            continue;
        }
        ok = export_inputs(split, node, err);
        for (int i = 0; ok && i < node->block_count; i++)
            ok = move_chosen(split, node->blocks[i], err);
    }
    return ok;
}

static bool finish_setup(Split *split, Error *err)
{
    Function *setup = split->setup;
    Node *tuple = split->tuple;
    const Type **types = arena_raw(setup->arena, tuple->input_count, sizeof *types, err);
    if (!types) return false;
    for (int i = 0; i < tuple->input_count; i++)
        types[i] = tuple->inputs[i]->type;
    setup->result = type_compound(setup->arena, TYPE_TUPLE, types, tuple->input_count, err);
    Var *result = setup->result ? node_add_output(setup, tuple, setup->result, err) : NULL;
    Node *leave = result ? node_new(setup, NODE_RETURN, (Site){0}, &result, 1, err) : NULL;
    if (!leave) return false;
    result->varying = false;
    tuple->op = op_find(ID_TUPLE);
    block_append(setup->body, tuple);
    block_append(setup->body, leave);
    return true;
}

static Var *add_parameter(Function *function, const char *name, const Type *type, Error *err)
{
    Parameter *params = arena_raw(function->arena, function->param_count + 1, sizeof *params, err);
    Var *var = params ? block_add_param(function, function->body, type, err) : NULL;
    if (!var) return NULL;
    for (int i = 0; i < function->param_count; i++)
        params[i] = function->params[i];
    params[function->param_count++] = (Parameter){.name = name, .type = type};
    function->params = params;
    var->name = name;
    var->varying = false;
    return var;
}

static bool finish_body(Split *split, Error *err)
{
    Function *body = split->body;
    Node *first = body->body->first;
    Var *inputs[2] = {add_parameter(body, "setup", split->setup->result, err)};
    if (!inputs[0]) return false;
    for (int i = 0; i < split->tuple->input_count; i++) {
        inputs[1] = constant_before(body, first, type_simple(TYPE_INT), value_int(i), err);
        Node *field = inputs[1] ? node_new(body, NODE_OP, (Site){0}, inputs, 2, err) : NULL;
        if (!field || !node_take_output(body, field, split->exported[i], err)) return false;
        inputs[1]->varying = false;
        field->op = op_find(ID_FIELD);
        node_insert_before(first, field);
    }
    return true;
}

static bool start_setup(Split *split, Error *err)
{
    const Function *body = split->body;
    split->setup = function_new(body->arena, "setup", body->params, body->param_count, err);
    if (!split->setup || !cloner_init(&split->cloner, body, split->setup, err)) return false;
    split->setup->span = body->span;
    for (int i = 0; i < body->param_count; i++) {
        Var *param = split->setup->body->params[i];
        param->varying = body->body->params[i]->varying;
        split->cloner.vars[body->body->params[i]->id] = param;
    }
    split->tuple = node_new(split->setup, NODE_OP, (Site){0}, NULL, 0, err);
    return split->tuple != NULL;
}

bool hoist_shared_work(BatchProgram *program, Error *err)
{
    Function *body = program->body;
    Split split = {.body = body};
    split.chosen = mem_zeroed(body->node_count, sizeof *split.chosen, err);
    split.awaited = mem_zeroed(body->var_count, sizeof *split.awaited, err);
    split.exported = mem_alloc(body->var_count, sizeof *split.exported, err);
    bool ok = split.chosen && split.awaited && split.exported && hoist_choose(body, split.chosen, err) &&
              start_setup(&split, err) && move_chosen(&split, body->body, err);
    if (ok && split.moved > 0) {
        ok = finish_setup(&split, err) && finish_body(&split, err);
        program->setup = split.setup;
    }
    cloner_free(&split.cloner);
    mem_free(split.chosen);
    mem_free(split.awaited);
    mem_free(split.exported);
    return ok;
}
