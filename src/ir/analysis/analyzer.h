/* analyzer.h: what the parts of the analysis share. Running out of memory or of work is sticky, and stops it. */
#pragma once

#include "ir/analysis/analysis.h"

typedef struct {
    const Alias *aliases;
    const bool *may_reshape;
    Arena *arena;
    Fact *facts; /* By variable id: at the current visit. */
    Findings *findings;
    bool *may_fail; /* By node id: at some visit. */

    int64_t clock;
    int64_t certain_since;  /* What was born at this time or later sees every write that the analysis now meets. */
    int64_t oldest_widened; /* The birth of the oldest container that has been widened. */
    int64_t work, work_limit;
    bool has_stopped, ran_out;
    Error *err;
} Analyzer;

static inline void analyzer_run_out(Analyzer *analyzer)
{
    analyzer->has_stopped = analyzer->ran_out = true;
}

static inline bool containers_may_change(const Alias *alias)
{
    return alias->holds & alias->written & ~(1u << KIND_TENSOR);
}

/* Makes `*fact` hold for `other` too, and returns whether that changed it. */
bool fact_widen(Analyzer *analyzer, Fact *fact, Fact other);
void fact_escape(Analyzer *analyzer, Fact fact);
/* What holds for every item, or in a dict every value. */
Fact container_each(Analyzer *analyzer, const ContainerFact *container);
/* Notes a write that may not happen, of `item` at `index`. With UNKNOWN, the container may get any length and order. */
void container_widen(Analyzer *analyzer, ContainerFact *container, int index, Fact item);
/* Finishes the record of a container that has just been made for `var`. */
void container_adopt(Analyzer *analyzer, ContainerFact *container, const Var *var);
bool var_may_be_written(const Analyzer *analyzer, const Var *var, ValueKind kind);

/* The result of an operator, given the facts of its inputs. */
Fact analyze_builtin(Analyzer *analyzer, const Node *node, const Fact *args, bool *cannot_fail);
/* Runs it on what is known, if that is all that it looks at. */
bool evaluate_on_facts(Analyzer *analyzer, const Node *node, const Fact *args, Fact *result);
