#include "runtime/rows.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_EXAMPLE_NUMBER = 1 << 30 };

static int end_of(const Rows *rows)
{
    return rows->firsts[rows->parents->count];
}

/* The context lists the rows that are held, highest numbers first. New ones go below all of them if they fit there. */
static Rows **find_numbers(Context *ctx, int64_t count, int64_t *first)
{
    Rows *highest = ctx->held_rows, *lowest = ctx->lowest_rows;
    *first = ctx->batch->count;
    if (lowest && *first + count <= lowest->firsts[0]) return &lowest->lower;
    if (highest) *first = max_i64(*first, end_of(highest));
    return &ctx->held_rows;
}

static bool reserve_examples(Context *ctx, int64_t count, Error *err)
{
    size_t known = ctx->example_capacity, failed_capacity = known;
    if (!ARRAY_RESERVE(ctx->failed, failed_capacity, count, err) ||
        !ARRAY_RESERVE(ctx->examples, ctx->example_capacity, count, err))
        return false;
    memset(ctx->examples + known, 0, (ctx->example_capacity - known) * sizeof *ctx->examples);
    return true;
}

static bool number_rows(Context *ctx, Rows *rows, Value counts, int first, int total, Error *err)
{
    rows->sources = mem_alloc(total, sizeof *rows->sources, err);
    if (!rows->sources) return false;
    rows->cohort = cohort_range(first, total, err);
    int *parents = rows->sources;
    rows->firsts[0] = first;
    for (int lane = 0; lane < ctx->active->count; lane++) {
        int parent = ctx->active->examples[lane], count = (int)value_for(counts, parent).i;
        for (int i = 0; i < count; i++)
            *parents++ = parent;
        rows->firsts[lane + 1] = rows->firsts[lane] + count;
    }
    return rows->cohort != NULL;
}

Rows *rows_new(Context *ctx, Value counts, Error *err)
{
    const Cohort *active = ctx->active;
    int64_t total = 0, first;
    for (int lane = 0; lane < active->count; lane++)
        total += min_i64(value_for(counts, active->examples[lane]).i, MAX_EXAMPLE_NUMBER);
    Rows **link = find_numbers(ctx, total, &first);
    if (first + total >= MAX_EXAMPLE_NUMBER) {
        error_fill(err, ERROR_MEMORY, (Span){0}, "more than %d rows at once; pass a chunk_size", MAX_EXAMPLE_NUMBER);
        return NULL;
    }
    if (!reserve_examples(ctx, first + total, err)) return NULL;
    Rows *rows = mem_alloc(1, sizeof *rows + (active->count + 1) * sizeof(int), err);
    if (!rows) return NULL;
    *rows = (Rows){.refs = 1, .context = ctx, .parents = cohort_retain(ctx->active), .outer = ctx->rows};
    rows->lower = *link;
    rows->higher = link == &ctx->held_rows ? NULL : ctx->lowest_rows;
    *link = rows;
    *(rows->lower ? &rows->lower->higher : &ctx->lowest_rows) = rows;
    if (rows->outer) rows_retain(rows->outer);
    if (number_rows(ctx, rows, counts, (int)first, (int)total, err)) return rows;
    rows_release(rows);
    return NULL;
}

void rows_release(Rows *rows)
{
    if (!rows || --rows->refs > 0) return;
    *(rows->higher ? &rows->higher->lower : &rows->context->held_rows) = rows->lower;
    *(rows->lower ? &rows->lower->higher : &rows->context->lowest_rows) = rows->higher;
    mem_free(rows->sources);
    cohort_release(rows->cohort);
    cohort_release(rows->parents);
    rows_release(rows->outer);
    mem_free(rows);
}

static Cohort *rows_of(const Rows *rows, const Cohort *parents, Error *err)
{
    if (parents->count == rows->parents->count) return cohort_retain(rows->cohort);
    int count = 0;
    for (int lane = 0; lane < parents->count; lane++)
        count += rows_count(rows, parents->examples[lane]);
    int *examples = mem_alloc(count, sizeof *examples, err), *next = examples;
    if (!examples) return NULL;
    for (int lane = 0; lane < parents->count; lane++) {
        int parent = parents->examples[lane];
        for (int i = 0; i < rows_count(rows, parent); i++)
            *next++ = rows_first(rows, parent) + i;
    }
    Cohort *cohort = cohort_new(examples, count, err);
    mem_free(examples);
    return cohort;
}

bool rows_enter(Context *ctx, Rows *rows, Error *err)
{
    Cohort *cohort = rows_of(rows, ctx->active, err);
    if (!cohort) return false;
    for (int lane = 0; lane < cohort->count; lane++) {
        int row = cohort->examples[lane];
        ctx->examples[row] = ctx->examples[rows_parent(rows, row)];
        ctx->examples[row].failure = NULL;
    }
    rows->entered = cohort_retain(ctx->active);
    rows->resumed = ctx->rows;
    ctx->rows = rows;
    context_activate(ctx, cohort);
    cohort_release(cohort);
    return true;
}

static void forget_failed_rows(Context *ctx, const Rows *rows)
{
    int kept = 0;
    for (int i = 0; i < ctx->failed_count; i++) {
        if (ctx->failed[i] < rows->firsts[0] || ctx->failed[i] >= end_of(rows)) ctx->failed[kept++] = ctx->failed[i];
    }
    ctx->failed_count = kept;
}

bool rows_leave(Context *ctx, Rows *rows, Error *err)
{
    Cohort *parents = rows->entered;
    forget_failed_rows(ctx, rows);
    bool failed = false;
    for (int lane = 0; lane < parents->count; lane++) {
        int parent = parents->examples[lane];
        for (int row = rows_first(rows, parent), end = row + rows_count(rows, parent); row < end; row++) {
            ctx->examples[parent].steps = max_i64(ctx->examples[parent].steps, ctx->examples[row].steps);
            if (!ctx->examples[row].failure) continue;
            context_fail(ctx, parent, ctx->examples[row].failure);
            context_forget_failure(ctx, row);
            failed = true;
        }
    }
    ctx->rows = rows->resumed;
    rows->entered = NULL;
    context_activate(ctx, parents);
    cohort_release(parents);
    return !failed || context_drop_failed(ctx, err);
}

bool rows_own_block(const Rows *rows, const Storage *storage)
{
    return storage->refs == 1 && storage->cohort == rows->cohort && !storage->alias && !storage->resized;
}

Storage *rows_join_slices(Context *ctx, const Rows *rows, Storage *block, Error *err)
{
    int count = ctx->active->count;
    size_t *sizes = arena_raw(&ctx->scratch, count, sizeof *sizes, err);
    if (!sizes) return NULL;
    for (int lane = 0; lane < count; lane++) {
        int first = rows_first(rows, ctx->active->examples[lane]);
        int last = first + rows_count(rows, ctx->active->examples[lane]) - 1;
        sizes[lane] = storage_data(block, last) + storage_size(block, last) - storage_data(block, first);
    }
    return storage_divide(block, ctx->active, sizes, err);
}
