#include "ir/optimize.h"

#include "base/memory.h"
#include "ir/passes/inline.h"
#include "ir/passes/pass.h"

/* Each round removes code, so later ones find little; the limit keeps the whole linear. */
enum { MAX_ROUNDS = 4 };

static bool run_on_function(const Pass *pass, Rewrite *rewrite)
{
    bool ok = pass->run(rewrite);
    arena_free(&rewrite->scratch);
    if (!ok) return false;
    if (!rewrite->changed || function_verify(rewrite->function, rewrite->err)) return true;
    error_prefix(rewrite->err, "after %s", pass->name);
    return false;
}

bool pass_run(const Pass *pass, Function *root, bool *changed, Error *err)
{
    Aliases aliases = {0};
    bool ok = pass->needs_aliases ? aliases_find(&aliases, root, err) : call_graph_add(&aliases.graph, root, err);
    for (int i = 0; ok && i < aliases.graph.count; i++) {
        Rewrite rewrite = {.function = aliases.graph.functions[i], .err = err};
        if (pass->needs_aliases) rewrite.aliases = aliases_of(&aliases, rewrite.function);
        ok = run_on_function(pass, &rewrite);
        *changed |= rewrite.changed;
    }
    aliases_free(&aliases);
    return ok;
}

/* Folding drives the inliner, so that a call in a branch that is never taken costs nothing. */
bool inline_program(Function *root, Error *err)
{
    Inliner inliner;
    bool ok = inliner_init(&inliner, root, err);
    for (Function *function; ok && (function = inliner_next(&inliner));) {
        Rewrite rewrite = {.function = function, .inliner = &inliner, .err = err};
        ok = run_on_function(&pass_fold, &rewrite);
    }
    inliner_free(&inliner);
    bool changed = false;
    return ok && guard_freed_reads(root, err) && pass_run(&pass_dict_views, root, &changed, err) &&
           pass_run(&pass_dead_code, root, &changed, err) && pass_run(&pass_common, root, &changed, err);
}

static bool run_all(const Pass *const *passes, size_t count, Function *root, bool *changed, Error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (!pass_run(passes[i], root, changed, err)) return false;
    }
    return true;
}

bool optimize_program(Function *root, Error *err)
{
    static const Pass *const exposing[] = {&pass_unchanged, &pass_dead_code, &pass_list_literals};
    static const Pass *const finishing[] = {&pass_unlist_pairs, &pass_dead_code, &pass_invariants,
                                            &pass_common,       &pass_unchanged, &pass_dead_code};
    bool changed = true;
    for (int round = 0; changed && round < MAX_ROUNDS; round++) {
        bool cleaned = false;
        changed = false;
        if (!run_all(exposing, COUNT_OF(exposing), root, &cleaned, err)) return false;
        if (cleaned && !pass_run(&pass_fold, root, &changed, err)) return false;
    }
    return run_all(finishing, COUNT_OF(finishing), root, &changed, err) && place_tensors(root, err);
}

bool finish_program(Function *root, Error *err)
{
    static const Pass *const joining[] = {&pass_dead_code, &pass_extreme_sums, &pass_fuse, &pass_product_sums};
    bool changed = false;
    return run_all(joining, COUNT_OF(joining), root, &changed, err);
}
