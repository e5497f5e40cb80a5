#include "batch/transform/transform.h"

#include "ir/clone.h"

static Var *make_default(Function *root, Block *block, const Parameter *param, Error *err)
{
    Node *call = node_new(root, NODE_CALL, (Site){0}, NULL, 0, err);
    if (!call) return NULL;
    call->callee = param->default_value;
    block_append(block, call);
    Var *value = node_add_output(root, call, param->type, err);
    if (value) value->varying = false;
    return value;
}

static bool yield(Function *root, Block *arm, Var *value, Error *err)
{
    Node *exit = value ? node_new(root, NODE_EXIT, (Site){0}, &value, 1, err) : NULL;
    if (!exit) return false;
    exit->target = arm->owner;
    block_append(arm, exit);
    return true;
}

/* `own if is_given else shared`, where the default stands in if `shared` is NULL. */
static Var *make_choice(Function *root, const Parameter *param, Var *own, Var *is_given, Var *shared, Error *err)
{
    Node *choice = node_new(root, NODE_IF, (Site){0}, &is_given, 1, err);
    if (!choice) return NULL;
    block_append(root->body, choice);
    Var *otherwise = shared ? shared : make_default(root, choice->blocks[1], param, err);
    if (!yield(root, choice->blocks[0], own, err) || !yield(root, choice->blocks[1], otherwise, err)) return NULL;
    return node_add_output(root, choice, param->type, err);
}

static Var *next_parameter(Var ***params, bool varying)
{
    Var *param = *(*params)++;
    param->varying = varying;
    return param;
}

static bool bind_parameters(Cloner *cloner, const Function *entry, const Role *roles, Error *err)
{
    Function *root = cloner->into;
    Var **params = root->body->params;
    for (int i = 0; i < entry->param_count; i++) {
        Var *own = role_varies(roles[i]) ? next_parameter(&params, true) : NULL;
        Var *is_given = role_is_optional(roles[i]) ? next_parameter(&params, true) : NULL;
        Var *shared = role_is_shared(roles[i]) ? next_parameter(&params, false) : NULL;
        Var *value = own ? own : shared;
        if (is_given) value = make_choice(root, &entry->params[i], own, is_given, shared, err);
        if (roles[i] == ROLE_DEFAULT) value = make_default(root, root->body, &entry->params[i], err);
        if (!value) return false;
        cloner->vars[entry->body->params[i]->id] = value;
    }
    return true;
}

/* The entry's body as a function of the given parameters alone. If the entry is recursive, it calls the original. */
static Function *make_root(Arena *arena, const Function *entry, const Role *roles, Error *err)
{
    Parameter *params = arena_raw(arena, entry->param_count, MAX_ARGUMENTS_PER_ROLE * sizeof *params, err);
    if (!params) return NULL;
    int count = 0;
    for (int i = 0; i < entry->param_count; i++) {
        if (role_varies(roles[i])) params[count++] = entry->params[i];
        if (role_is_optional(roles[i])) params[count++] = (Parameter){.name = "given", .type = type_simple(TYPE_BOOL)};
        if (role_is_shared(roles[i])) params[count++] = entry->params[i];
    }
    Function *root = function_new(arena, entry->name, params, count, err);
    if (!root) return NULL;
    root->span = entry->span;
    root->result = entry->result;
    Cloner cloner;
    bool ok = cloner_init(&cloner, entry, root, err) && bind_parameters(&cloner, entry, roles, err) &&
              clone_nodes(&cloner, entry->body, root->body, err);
    cloner_free(&cloner);
    return ok ? root : NULL;
}

static bool set_signature(Function *root, int count, const Role *roles, const ParameterFacts *facts, Error *err)
{
    Fact *next = arena_raw(root->arena, root->param_count, sizeof *next, err);
    root->signature = next;
    for (int i = 0; next && i < count; i++) {
        if (role_varies(roles[i])) *next++ = role_is_optional(roles[i]) ? fact_any() : facts[i].own;
        if (role_is_optional(roles[i])) *next++ = fact_any();
        if (role_is_shared(roles[i])) *next++ = facts[i].shared;
    }
    return next != NULL;
}

bool batch_transform(Arena *arena, const Function *entry, const Role *roles, TransformOptions options,
                     BatchProgram *program, Error *err)
{
    Function *root = make_root(arena, entry, roles, err);
    if (root) root->keeps_state = options.keeps_state;
    if (root && options.facts && !set_signature(root, entry->param_count, roles, options.facts, err)) return false;
    *program = (BatchProgram){.body = root ? clone_program(arena, root, err) : NULL};
    return program->body && pipeline_run(program, &options, err);
}
