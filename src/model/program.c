#include "model/program.h"

void program_cache_init(ProgramCache *cache, TransformOptions options)
{
    *cache = (ProgramCache){.options = options, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void program_cache_destroy(ProgramCache *cache)
{
    formulas_free(cache->formulas);
    arena_free(&cache->arena);
    pthread_mutex_destroy(&cache->lock);
}

void program_cache_forget_shared(ProgramCache *cache)
{
    for (Program *program = cache->programs; program; program = program->next)
        program->shared = SHARED_UNCHECKED;
}

static Role role_of(const Arguments *arguments, const Argument *own, int position)
{
    if (own && own[position].given) return ROLE_VARYING;
    return arguments->shared[position].given ? ROLE_SHARED : ROLE_DEFAULT;
}

static bool role_covers(Role role, Role wanted)
{
    if (!role_is_optional(role)) return role == wanted;
    return wanted == ROLE_VARYING || wanted == (role_is_shared(role) ? ROLE_SHARED : ROLE_DEFAULT);
}

static bool program_serves(Program *program, const Arguments *arguments, const Argument *own)
{
    for (int i = 0; i < arguments->entry->param_count; i++) {
        if (!role_covers(program->roles[i], role_of(arguments, own, i))) return false;
    }
    if (program->shared == SHARED_UNCHECKED)
        program->shared = argument_facts_cover_shared(program->facts, arguments) ? SHARED_COVERED : SHARED_NOT_COVERED;
    return program->shared == SHARED_COVERED && argument_facts_cover_own(program->facts, arguments, own);
}

/* A role for this example and for all earlier ones. So each further program has more optional parameters. */
static Role widest_role(const ProgramCache *cache, const Arguments *arguments, const Argument *own, int position)
{
    Role role = role_of(arguments, own, position);
    bool differs = false, is_shared = arguments->shared[position].given;
    for (const Program *program = cache->programs; program; program = program->next)
        differs |= program->arguments == arguments && program->roles[position] != role;
    if (differs && is_shared) return ROLE_VARYING_OR_SHARED;
    return differs && arguments->entry->params[position].default_value ? ROLE_VARYING_OR_DEFAULT : role;
}

/* `previous` is the last one with the same arguments, or NULL. */
static Program *add_program(ProgramCache *cache, const Arguments *arguments, const Argument *own,
                            const Program *previous, Error *err)
{
    int rank = previous ? previous->rank + 1 : 0, number = cache->programs ? cache->programs->number + 1 : 0;
    Program *program = arena_alloc(&cache->arena, 1, sizeof *program, err);
    Role *roles = arena_alloc(&cache->arena, arguments->entry->param_count, sizeof *roles, err);
    const ParameterFacts *facts =
        argument_facts_new(&cache->arena, arguments, own, rank, previous ? previous->facts : NULL, err);
    if (!program || !roles || !facts) return NULL;
    for (int i = 0; i < arguments->entry->param_count; i++)
        roles[i] = rank < MAX_SPECIALIZED_PROGRAMS ? role_of(arguments, own, i) : widest_role(cache, arguments, own, i);
    *program = (Program){cache->programs, arguments, number, rank, roles, .facts = facts};
    return cache->programs = program;
}

Program *program_find(ProgramCache *cache, const Arguments *arguments, const Argument *own, Error *err)
{
    Program *newest = NULL, *general = NULL;
    for (Program *program = cache->programs; program; program = program->next) {
        if (program->arguments != arguments) continue;
        if (!newest) newest = program;
        if (!program_serves(program, arguments, own)) continue;
        if (program->rank < MAX_SPECIALIZED_PROGRAMS) return program;
        if (!general) general = program;
    }
    if (general) return general;
    if (!arguments_check_complete(arguments, own, err)) return NULL;
    pthread_mutex_lock(&cache->lock); /* For the arena. */
    Program *program = add_program(cache, arguments, own, newest, err);
    pthread_mutex_unlock(&cache->lock);
    return program;
}

static bool compile(ProgramCache *cache, const Program *program, bool hoist, Compiled *compiled, Error *err)
{
    BatchProgram batch;
    TransformOptions options = cache->options;
    options.facts = program->facts;
    options.hoist = hoist;
    if (!batch_transform(&cache->arena, program->arguments->entry, program->roles, options, &batch, err)) return false;
    if (batch.body->tape_use != TAPE_UNUSED && !cache->formulas) {
        cache->formulas = formulas_new(err);
        if (!cache->formulas) return false;
    }
    compiled->setup = batch.setup ? code_compile(&cache->arena, batch.setup, err) : NULL;
    if (batch.setup && !compiled->setup) return false;
    compiled->formulas = cache->formulas;
    compiled->body = code_compile(&cache->arena, batch.body, err);
    return compiled->body != NULL;
}

const Compiled *program_compile(ProgramCache *cache, Program *program, bool hoist, Error *err)
{
    Compiled *compiled = hoist ? &program->hoisted : &program->plain;
    if (compiled->body) return compiled;
    pthread_mutex_lock(&cache->lock);
    bool ok = compiled->body || compile(cache, program, hoist, compiled, err);
    pthread_mutex_unlock(&cache->lock);
    return ok ? compiled : NULL;
}

bool program_emit(const Function *entry, const Role *roles, TransformOptions options, Text *out, Error *err)
{
    Arena arena = {0};
    BatchProgram batch;
    const char *after = options.dump_after;
    options.hoist = true;
    options.dump = out;
    bool ok = batch_transform(&arena, entry, roles, options, &batch, err);
    if (ok && !after) batch_program_write(&batch, out);
    if (ok && out->length == 0 && !out->failed)
        ok = error_set(err, "no pass named '%s' ran; '--after all' shows those that do", after);
    arena_free(&arena);
    return ok && (!out->failed || error_out_of_memory(err));
}
