/* Runs a primitive once for all components of all active examples' nested tensors. */
#include <inttypes.h>

#include "batch/rules/view.h"
#include "ops/nested/nested.h"

typedef struct {
    const Call *each;
    Componentwise how;
    const Tensor *model; /* The first nested argument. */
    const NestedRoute *route;
} Run;

/* The tape records a write as one to the whole nested tensor. */
const NestedRoute *nested_route(const Call *call)
{
    static const NestedRoute plain = {rows_share, rows_spread, nested_to_rows, nested_from_rows,
                                      .apply = primitive_apply};
    return call->ctx->tape && !(call->op->flags & OP_WRITES) ? call->ctx->taped_route : &plain;
}

static const Tensor *nested_argument(const Call *call, int arg)
{
    const Tensor *tensor = call_optional_tensor(call, arg);
    return tensor && tensor->components ? tensor : NULL;
}

static bool is_spread(const Run *run, int arg)
{
    const Tensor *tensor = call_optional_tensor(run->each, arg);
    return run->how.broadcasts && tensor && !tensor->components && tensor->rank == run->model->rank;
}

static bool ranks_fit(const Run *run, Error *err)
{
    int rank = run->model->rank;
    if (rank < run->how.least_rank)
        return error_set(err, "this operator needs a nested tensor of %d or more dimensions", run->how.least_rank);
    for (int i = 0; run->how.broadcasts && i < run->each->count; i++) {
        const Tensor *tensor = call_optional_tensor(run->each, i);
        if (tensor && (tensor->components ? tensor->rank != rank : tensor->rank > rank))
            return error_set(err, "a %d-d nested tensor does not broadcast with a %d-d one", rank, tensor->rank);
    }
    return true;
}

static bool counts_fit(const Run *run, int example, Error *err)
{
    int64_t count = nested_count(run->model, example);
    for (int i = 0; i < run->each->count; i++) {
        const Tensor *nested = nested_argument(run->each, i);
        if (!nested && !is_spread(run, i)) continue;
        int64_t own = nested ? nested_count(nested, example) : tensor_sizes(run->each->args[i].tensor, example)[0];
        if (own != count && (nested || own != 1))
            return error_set(err, "a nested tensor of %" PRId64 " components meets a tensor of %" PRId64, count, own);
    }
    return true;
}

/* Examples without components get no rows, so they are set apart. */
static bool all_fit(Call *call, const Run *run, bool *empty, Error *err)
{
    const Cohort *active = call->ctx->active;
    *empty = nested_count(run->model, active->examples[0]) == 0;
    for (int lane = 0; lane < active->count; lane++) {
        int example = active->examples[lane];
        if (!counts_fit(run, example, err) && !call_fail(call, example, err)) return false;
        if ((nested_count(run->model, example) == 0) == *empty) continue;
        if (!call_groups(call, err)) return false;
        call->groups[lane] = 1;
    }
    return !call->groups;
}

static bool count_of_example(Call *call, const void *nested, Value *result, Error *err)
{
    (void)err;
    *result =
        value_int(nested_count(nested, call->ctx->example == ALL_EXAMPLES ? call_first(call) : call->ctx->example));
    return true;
}

static bool repeat_rule(const Call *call, const void *nested, int example, Layout *layout, Error *err)
{
    (void)call, (void)err;
    if (layout->size[0] == 1) layout->stride[0] = 0;
    layout->size[0] = nested_count(nested, example);
    return true;
}

static bool repeat_for_components(Call *call, Value *result, Error *err)
{
    return return_tensor(tensor_view(call, call->args[0].tensor, repeat_rule, call->data, true, err), result);
}

/* Leaves an owned value in each of `args`, even if it fails. */
static bool prepare_arguments(const Call *call, const Run *run, Value *args, Error *err)
{
    static const Op expand = {"prim.expand(self: Tensor) -> Tensor", .primitive = repeat_for_components,
                              .derivative = "identity"};
    for (int i = 0; i < run->each->count; i++) {
        const Value *given = &run->each->args[i];
        Call repeat = {call->ctx, &expand, type_simple(TYPE_TENSOR), run->model, given, .count = 1};
        if (!is_spread(run, i)) {
            args[i] = value_retain(*given);
        } else if (!run->route->apply(&repeat, &args[i], err) || !call->ctx->active) {
            return false;
        }
    }
    return true;
}

static bool carry_arguments(Context *ctx, Rows *rows, const Run *run, Value *args, Error *err)
{
    for (int i = 0; i < run->each->count; i++) {
        RowsCarrier carrier = is_spread(run, i) ? run->route->spread : run->route->share;
        if (nested_argument(run->each, i)) carrier = run->route->to_rows;
        Value seen;
        if (!rows_carry_in(ctx, rows, args[i], carrier, &seen, err)) return false;
        value_release(args[i]);
        args[i] = seen;
    }
    return true;
}

static bool apply_to_rows(const Call *call, const Run *run, const Value *args, Value *result, Error *err)
{
    Call inner = {call->ctx, run->each->op, call->type, run->each->data, args, .count = run->each->count};
    if (!run->how.listed) return run->route->apply(&inner, result, err);
    Value pair[] = {value_none(), args[inner.count - 1]};
    if (!list_new(call->ctx, VALUE_LIST, inner.count - 1, &pair[0], err)) return false;
    for (List *list = pair[0].list; (int)list->count < inner.count - 1; list->count++)
        list->items[list->count] = value_retain(args[list->count]);
    inner.args = pair;
    inner.count = 2;
    bool ok = run->route->apply(&inner, result, err);
    value_release(pair[0]);
    return ok;
}

static bool run_on_rows(Call *call, const Run *run, Rows *rows, Value *result, Error *err)
{
    Context *ctx = call->ctx;
    const Call *each = run->each;
    Value *args = arena_alloc(&ctx->scratch, each->count, sizeof *args, err), given = value_none();
    if (!args) return false;
    bool ok = prepare_arguments(call, run, args, err) && rows_enter(ctx, rows, err);
    if (ok) {
        ok = carry_arguments(ctx, rows, run, args, err) && apply_to_rows(call, run, args, &given, err);
        ok = rows_leave(ctx, rows, err) && ok;
    }
    for (int i = 0; i < each->count; i++)
        value_release(args[i]);
    if (!ok || !ctx->active) {
        *result = value_none();
    } else if (each->op->flags & OP_WRITES) {
        *result = value_retain(given.kind == VALUE_NONE ? given : each->args[0]);
    } else {
        ok = rows_carry_out(ctx, rows, given, run->route->from_rows, result, err);
    }
    value_release(given);
    return ok;
}

bool nested_run(Call *call, const Call *each, Componentwise how, Value *result, Error *err)
{
    Run run = {each, how, NULL, nested_route(call)};
    for (int i = 0; !run.model; i++)
        run.model = nested_argument(each, i);
    if ((!how.broadcasts || (each->op->flags & OP_WRITES)) && !nested_argument(each, 0))
        return error_set(err, "this operator takes a nested tensor only if its first argument is one");
    bool empty;
    if (!ranks_fit(&run, err) || !all_fit(call, &run, &empty, err)) return false;
    if (empty) return error_set(err, "this operator needs a nested tensor of at least one component");
    Value counts;
    if (!call_each(call, run.model->components->shape_step, count_of_example, run.model, &counts, err)) return false;
    Rows *rows = rows_new(call->ctx, counts, err);
    value_release(counts);
    if (rows) rows->jagged = run.model->jagged;
    bool ok = rows && run_on_rows(call, &run, rows, result, err);
    rows_release(rows);
    return ok;
}
