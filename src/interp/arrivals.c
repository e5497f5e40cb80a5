#include "interp/arrivals.h"

#include "base/memory.h"
#include "batch/rules/list_prefixes.h"

bool arrivals_add(Arrivals *arrivals, Cohort *cohort, const Value *values, int width, Error *err)
{
    size_t count = arrivals->count;
    if (!ARRAY_RESERVE(arrivals->cohorts, arrivals->cohort_capacity, count + 1, err) ||
        !ARRAY_RESERVE(arrivals->values, arrivals->value_capacity, (count + 1) * width, err))
        return false;
    arrivals->width = width;
    arrivals->cohorts[count] = cohort_retain(cohort);
    for (int i = 0; i < width; i++)
        arrivals->values[count * width + i] = values[i];
    arrivals->count++;
    return true;
}

static void clear(Arrivals *arrivals)
{
    for (size_t i = 0; i < arrivals->count; i++)
        cohort_release(arrivals->cohorts[i]);
    for (size_t i = 0; i < arrivals->count * arrivals->width; i++)
        value_release(arrivals->values[i]);
    arrivals->count = 0;
}

/* Lanes would hold the lists that differ. Strings need nothing, and would be slow to compare. */
static bool settle_pieces(Context *ctx, const Piece *pieces, size_t count, Error *err)
{
    size_t same = 1;
    while (same < count && pieces[0].value.kind != VALUE_STRING && value_identical(pieces[same].value, pieces[0].value))
        same++;
    for (size_t i = 0; same < count && i < count; i++) {
        if (!value_settle(ctx, pieces[i].value, err)) return false;
    }
    return true;
}

bool arrivals_merge(Context *ctx, Arrivals *arrivals, Cohort *whole, Value *merged, Error *err)
{
    Piece *pieces = arena_raw(&ctx->scratch, arrivals->count, sizeof *pieces, err);
    Cohort *all = pieces ? cohort_union(arrivals->cohorts, arrivals->count, whole, err) : NULL;
    if (!all) return false;
    context_activate(ctx, all);
    cohort_release(all);
    int done = 0;
    for (; done < arrivals->width; done++) {
        for (size_t i = 0; i < arrivals->count; i++)
            pieces[i] = (Piece){arrivals->cohorts[i], arrivals->values[i * arrivals->width + done]};
        if (!settle_pieces(ctx, pieces, arrivals->count, err)) break;
        if (!value_merge(ctx->active, pieces, arrivals->count, &merged[done], err)) break;
    }
    bool ok = done == arrivals->width;
    while (!ok && done > 0)
        value_release(merged[--done]);
    arena_reset(&ctx->scratch);
    clear(arrivals);
    return ok;
}

void arrivals_free(Arrivals *arrivals)
{
    clear(arrivals);
    mem_free(arrivals->cohorts);
    mem_free(arrivals->values);
}
