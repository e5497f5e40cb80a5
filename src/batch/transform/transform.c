#include "batch/transform/transform.h"

#include "batch/transform/hoist.h"
#include "batch/transform/varying.h"
#include "ir/clone.h"
#include "ir/gradients.h"
#include "ir/optimize.h"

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

/* The copy numbers its variables densely again, which keeps the machine's frames small. */
static Function *finish(Function *rewritten, bool optimize, Error *err)
{
    if (optimize && !finish_program(rewritten, err)) return NULL;
    return function_verify(rewritten, err) ? clone_program(rewritten->arena, rewritten, err) : NULL;
}

/* Most of what is inlined folds away at once. The passes walk a copy of the rest far faster than its scattered nodes.
 */
static Function *inlined(Function *root, Error *err)
{
    return inline_program(root, err) ? clone_program(root->arena, root, err) : NULL;
}

/* An archive often asks for gradients only in branches for training, which inlining removes. */
static Function *settled(Function *root, TransformOptions options, Error *err)
{
    bool at_once = !options.optimize || options.tape_use == TAPE_RECORDS;
    if (!settle_gradients(root, options.tape_use, at_once, err)) return NULL;
    if (!options.optimize) return root;
    if (!options.takes_nested && !assume_flat_tensors(root, err)) return NULL;
    root = inlined(root, err);
    if (!root || at_once || root->tape_use == TAPE_UNUSED) return root;
    return settle_gradients(root, options.tape_use, true, err) ? inlined(root, err) : NULL;
}

bool batch_transform(Arena *arena, const Function *entry, const Role *roles, TransformOptions options,
                     BatchProgram *program, Error *err)
{
    Function *root = make_root(arena, entry, roles, err);
    if (root) root->keeps_state = options.keeps_state;
    *program = (BatchProgram){.body = root ? clone_program(arena, root, err) : NULL};
    if (program->body) program->body = settled(program->body, options, err);
    if (!program->body) return false;
    if (!(options.optimize ? optimize_program : guard_freed_reads)(program->body, err)) return false;
    if (!mark_varying(program->body, err)) return false;
    /* Hoisting comes before fusion, which would tie work that can move to work that cannot. A tape lasts for one
     * batch, so it could not follow a value from setup. */
    bool hoist = options.hoist && program->body->tape_use == TAPE_UNUSED;
    if (hoist && !hoist_shared_work(program, err)) return false;
    if (program->setup) {
        program->setup = finish(program->setup, options.optimize, err);
        if (!program->setup) return false;
    }
    program->body = finish(program->body, options.optimize, err);
    return program->body != NULL;
}
