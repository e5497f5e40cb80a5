/* The order of all passes. */
#include <string.h>

#include "batch/transform/hoist.h"
#include "batch/transform/varying.h"
#include "ir/clone.h"
#include "ir/gradients.h"
#include "ir/passes/pass.h"

/* Each round removes code, so later ones find little; the limit keeps the whole linear. */
enum { MAX_ROUNDS = 4 };

static const Pass pass_varying = {.name = "varying", .run_on_program = mark_varying};

/* After a failure, further steps do nothing. */
typedef struct {
    BatchProgram *program;
    const TransformOptions *options;
    bool ok;
    Error *err;
} Pipeline;

static void dump(const Pipeline *p, const char *name)
{
    const char *wanted = p->options->dump_after;
    if (!p->ok || !wanted || (strcmp(wanted, name) != 0 && strcmp(wanted, "all") != 0)) return;
    text_printf(p->options->dump, "# After %s.\n", name);
    if (p->program->setup) function_write(p->program->setup, p->options->dump);
    function_write(p->program->body, p->options->dump);
    text_putc(p->options->dump, '\n');
}

/* Returns whether it changed anything. */
static bool run(Pipeline *p, const Pass *pass)
{
    bool changed = false;
    p->ok = p->ok && (!p->program->setup || pass_run(pass, p->program->setup, &changed, p->err)) &&
            pass_run(pass, p->program->body, &changed, p->err);
    dump(p, pass->name);
    return changed;
}

static void settle(Pipeline *p, bool at_last)
{
    p->ok = p->ok && settle_gradients(p->program->body, p->options->tape_use, at_last, p->err);
    dump(p, "gradients");
}

static void hoist(Pipeline *p)
{
    p->ok = p->ok && hoist_shared_work(p->program, p->err);
    dump(p, "hoist");
}

/* A copy lies close together and numbers its variables densely, so passes are fast and the machine's frames small. */
static void compact(Pipeline *p, Function **function)
{
    if (!p->ok || !*function) return;
    *function = function_verify(*function, p->err) ? clone_program((*function)->arena, *function, p->err) : NULL;
    p->ok = *function != NULL;
}

bool pipeline_run(BatchProgram *program, const TransformOptions *options, Error *err)
{
    Pipeline *p = &(Pipeline){program, options, true, err};
    bool optimize = options->optimize, is_settled = !optimize || options->tape_use == TAPE_RECORDS;
    settle(p, is_settled);
    if (!optimize) run(p, &pass_freed_reads);
    if (optimize && !options->takes_nested) run(p, &pass_flat_tensors);

    while (optimize) {
        run(p, &pass_inline);
        run(p, &pass_freed_reads);
        run(p, &pass_dict_views);
        run(p, &pass_dead_code);
        run(p, &pass_common);
        compact(p, &program->body);
        if (!p->ok || is_settled || program->body->tape_use == TAPE_UNUSED) break;
        /* An archive often asks for gradients only in branches for training, which have now gone. */
        is_settled = true;
        settle(p, is_settled);
    }
    if (optimize) run(p, &pass_specialize);
    for (int round = 0; optimize && round < MAX_ROUNDS; round++) {
        bool exposed = run(p, &pass_unchanged);
        exposed |= run(p, &pass_dead_code);
        exposed |= run(p, &pass_list_literals);
        if (!exposed || !run(p, &pass_fold)) break;
    }
    if (optimize) {
        run(p, &pass_in_place);
        run(p, &pass_unlist_pairs);
        run(p, &pass_dead_code);
        run(p, &pass_invariants);
        run(p, &pass_common);
        run(p, &pass_unchanged);
        run(p, &pass_dead_code);
        run(p, &pass_placement);
    }

    run(p, &pass_varying);
    /* A tape lasts for one batch, so it could not follow a value from setup. */
    if (p->ok && options->hoist && program->body->tape_use == TAPE_UNUSED) hoist(p);

    /* Fusion comes last, since it would tie work that can be hoisted to work that cannot. */
    if (optimize) {
        run(p, &pass_dead_code);
        run(p, &pass_grouped_attention);
        run(p, &pass_fuse);
        run(p, &pass_spelled_attention);
        run(p, &pass_epilogues);
        run(p, &pass_reductions);
        run(p, &pass_channels_last);
        if (options->is_for_accelerator && run(p, &pass_tail_duplication)) run(p, &pass_dead_code);
        run(p, &pass_distant_chains);
        if (options->is_for_accelerator) run(p, &pass_pairs);
    }
    compact(p, &program->setup);
    compact(p, &program->body);
    return p->ok;
}
