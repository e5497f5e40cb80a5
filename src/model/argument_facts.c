#include "model/argument_facts.h"

static bool covers(Fact fact, const Argument *argument)
{
    return !argument->given || fact_covers(fact, argument->value);
}

static bool describe(Arena *arena, const Argument *argument, bool with_sizes, Fact *fact, Error *err)
{
    return !argument->given || fact_describe(arena, argument->value, with_sizes, fact, err);
}

const ParameterFacts *argument_facts_new(Arena *arena, const Arguments *arguments, const Argument *own, int rank,
                                         const ParameterFacts *previous, Error *err)
{
    ParameterFacts *facts = arena_raw(arena, arguments->entry->param_count, sizeof *facts, err);
    for (int i = 0; facts && i < arguments->entry->param_count; i++) {
        facts[i] = (ParameterFacts){fact_any(), fact_any()};
        if (rank >= MAX_SPECIALIZED_PROGRAMS) continue;
        const Argument *shared = &arguments->shared[i];
        if (own && !describe(arena, &own[i], false, &facts[i].own, err)) return NULL;
        if (previous && previous[i].shared.kind != FACT_ANY && covers(previous[i].shared, shared)) {
            facts[i].shared = previous[i].shared;
        } else if (!describe(arena, shared, !previous || previous[i].shared.kind == FACT_ANY, &facts[i].shared, err)) {
            return NULL;
        }
    }
    return facts;
}

bool argument_facts_cover_shared(const ParameterFacts *facts, const Arguments *arguments)
{
    for (int i = 0; i < arguments->entry->param_count; i++) {
        if (!covers(facts[i].shared, &arguments->shared[i])) return false;
    }
    return true;
}

bool argument_facts_cover_own(const ParameterFacts *facts, const Arguments *arguments, const Argument *own)
{
    for (int i = 0; own && i < arguments->entry->param_count; i++) {
        if (!covers(facts[i].own, &own[i])) return false;
    }
    return true;
}
