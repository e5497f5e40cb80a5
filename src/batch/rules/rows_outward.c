/* Values on their way from rows back to their parents. Both steps are primitives outside the table, so that parents
 * fail and are grouped in the usual way. */
#include "base/memory.h"
#include "batch/rules/copy.h"
#include "batch/rules/rows_carry.h"

typedef struct {
    Rows *rows;
    Value value;         /* The rows'. */
    RowsCarrier carrier; /* NULL for tensors that are being stacked. */
} Outward;

static Value first_row_value(const Outward *outward, int parent)
{
    return value_for(outward->value, rows_first(outward->rows, parent));
}

static bool same_kind(Value a, Value b)
{
    if (a.kind != b.kind) return false;
    if (a.kind == VALUE_TENSOR) {
        const Tensor *x = a.tensor, *y = b.tensor;
        return x->dtype == y->dtype && x->rank == y->rank && x->device == y->device && !x->components == !y->components;
    }
    if (a.kind < VALUE_TUPLE) return true;
    if (a.list->count != b.list->count) return false;
    for (size_t i = 0; a.kind == VALUE_DICT && i < a.list->count; i += 2) {
        if (!value_identical(a.list->items[i], b.list->items[i])) return false;
    }
    return true;
}

static bool row_fits(const Outward *outward, int first, int row, Error *err)
{
    Value a = value_for(outward->value, first), b = value_for(outward->value, row);
    if (!same_kind(a, b)) {
        return error_set(err, "the results for two rows or components differ in %s",
                         a.kind == VALUE_TENSOR ? "dtype, rank or device" : "length or keys");
    }
    if (outward->carrier) return true;
    Layout expected, layout;
    tensor_layout(a.tensor, first, &expected);
    tensor_layout(b.tensor, row, &layout);
    if (layout_same_sizes(&expected, &layout)) return true;
    return error_set(err, "vmap: one row gives a result of shape %s, and another one of shape %s",
                     layout_describe(&expected).text, layout_describe(&layout).text);
}

static bool is_regular(Value value)
{
    return value.kind == VALUE_TENSOR ? !value.tensor->replaced && !value.tensor->shape_step : !value_differs(value);
}

/* Fails the parents whose rows disagree, and sets apart those that are unlike the first. */
static bool all_agree(Call *call, const Outward *outward, Error *err)
{
    const Cohort *active = call->ctx->active;
    Value model = first_row_value(outward, active->examples[0]);
    for (int lane = 0; !is_regular(outward->value) && lane < active->count; lane++) {
        int parent = active->examples[lane], first = rows_first(outward->rows, parent), row = first + 1;
        int end = first + rows_count(outward->rows, parent);
        while (row < end && row_fits(outward, first, row, err))
            row++;
        if (row < end && !call_fail(call, parent, err)) return false;
        if (same_kind(model, first_row_value(outward, parent))) continue;
        if (!call_groups(call, err)) return false;
        call->groups[lane] = 1;
    }
    return !call->groups;
}

static bool stacked_rule(const Job *job, Plan *plan, Error *err)
{
    const Outward *outward = job->data;
    Layout *stacked = &plan->results[0];
    tensor_layout(first_row_value(outward, plan->example).tensor, rows_first(outward->rows, plan->example), stacked);
    if (!layout_insert(stacked, 0, rows_count(outward->rows, plan->example), 0, err)) return false;
    stacked->offset = 0;
    layout_make_contiguous(stacked);
    return true;
}

/* Whether the rows' tensors already lie stacked, in a block that nothing else can see. */
static bool lies_stacked(const Context *ctx, const Outward *outward)
{
    if (outward->value.kind != VALUE_TENSOR || ctx->active->count != outward->rows->parents->count) return false;
    const Tensor *tensor = outward->value.tensor;
    if (tensor->refs > 1 || tensor->cohort || tensor->replaced || !rows_own_block(outward->rows, tensor->storage))
        return false;
    Layout layout;
    tensor_layout(tensor, ALL_EXAMPLES, &layout);
    return layout.offset == 0 && layout_is_contiguous(&layout) && !tensor->storage->starts &&
           tensor->storage->size == layout_numel(&layout) * dtype_size(tensor->dtype);
}

static Tensor *adopt_stacked(Context *ctx, const Job *job, Error *err)
{
    const Outward *outward = job->data;
    const Tensor *tensor = outward->value.tensor;
    TensorParts parts = {.dtype = tensor->dtype, .rank = tensor->rank + 1, .uncommitted = tensor->uncommitted};
    parts.negated = tensor->negated;
    parts.shape_step = 2 * parts.rank;
    int64_t *shapes = arena_raw(&ctx->scratch, ctx->active->count, parts.shape_step * sizeof *shapes, err);
    if (!shapes) return NULL;
    Plan plan;
    for (int lane = 0; lane < ctx->active->count; lane++) {
        plan.example = ctx->active->examples[lane];
        if (!stacked_rule(job, &plan, err)) return NULL;
        layout_store(&plan.results[0], shapes + (size_t)lane * parts.shape_step);
    }
    parts.shape = shapes;
    parts.storage = rows_join_slices(ctx, outward->rows, tensor->storage, err);
    Tensor *stacked = parts.storage ? tensor_from_parts(ctx, &parts, err) : NULL;
    storage_release(parts.storage);
    return stacked;
}

static bool assign_row(Call *call, Value *result, Error *err)
{
    (void)result;
    return tensor_assign(call, call->args[0].tensor, call->args[1].tensor, false, err);
}

static bool fill_stacked(Context *ctx, const Outward *outward, Tensor *stacked, Error *err)
{
    static const Op assign = {"prim.assign_row()", .primitive = assign_row};
    if (!rows_enter(ctx, outward->rows, err)) return false;
    Value args[] = {value_none(), outward->value}, nothing;
    bool ok = rows_spread(ctx, outward->rows, value_tensor(stacked), &args[0], err) &&
              primitive_apply(&(Call){.ctx = ctx, .op = &assign, .args = args, .count = 2}, &nothing, err);
    value_release(args[0]);
    return rows_leave(ctx, outward->rows, err) && ok;
}

static bool stack_rows(Call *call, Value *result, Error *err)
{
    const Outward *outward = call->data;
    if (!all_agree(call, outward, err)) return false;
    const Tensor *model = first_row_value(outward, call_first(call)).tensor;
    if (model->components) return error_set(err, "vmap: the function cannot return a nested tensor");
    Job job = {call, stacked_rule, NULL, outward, .result_count = 1, .dtypes = {model->dtype}, .ragged = true};
    if (lies_stacked(call->ctx, outward)) return return_tensor(adopt_stacked(call->ctx, &job, err), result);
    if (!model->uncommitted) job.device = &model->device;
    Tensor *stacked = NULL;
    if (job_run(&job, &stacked, err) && fill_stacked(call->ctx, outward, stacked, err))
        return return_tensor(stacked, result);
    tensor_release(stacked);
    return false;
}

bool rows_stack(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err)
{
    static const Op stack = {"prim.stack_rows()", .primitive = stack_rows};
    return primitive_apply(&(Call){.ctx = ctx, .op = &stack, .data = &(Outward){rows, tensors, NULL}}, result, err);
}

/* Item `index` of each row's container. */
static bool item_of_rows(const Context *ctx, const Outward *outward, size_t index, Value *result, Error *err)
{
    if (!value_differs(outward->value)) {
        *result = outward->value.list->items[index];
        return true;
    }
    Lanes *lanes = lanes_new(outward->rows->cohort, err);
    if (!lanes) return false;
    for (int lane = 0; lane < ctx->active->count; lane++) {
        int parent = ctx->active->examples[lane], first = rows_first(outward->rows, parent);
        for (int row = first; row < first + rows_count(outward->rows, parent); row++) {
            Value item = value_for(value_for(outward->value, row).list->items[index], row);
            lanes->values[cohort_lane(lanes->cohort, row)] = value_retain(item);
        }
    }
    *result = lanes_finish(lanes);
    return true;
}

static bool carry_items(Context *ctx, const Outward *outward, Value model, List *list, Error *err)
{
    while (ctx->active && list->count < model.list->count) {
        Value item, *carried = &list->items[list->count];
        if (!item_of_rows(ctx, outward, list->count, &item, err)) return false;
        bool ok = rows_carry_out(ctx, outward->rows, item, outward->carrier, carried, err);
        if (value_differs(outward->value)) value_release(item);
        if (!ok) return false;
        list->count++;
    }
    return true;
}

/* What is neither a tensor nor a container can only be None or a key, which the rows agree on. */
static bool carry_out(Call *call, Value *result, Error *err)
{
    Context *ctx = call->ctx;
    const Outward *outward = call->data;
    if (!all_agree(call, outward, err)) return false;
    Value model = first_row_value(outward, call_first(call)), copy;
    if (model.kind == VALUE_TENSOR) return outward->carrier(ctx, outward->rows, outward->value, result, err);
    if (model.kind < VALUE_TENSOR) {
        *result = value_retain(model);
        return true;
    }
    if (!list_new(ctx, model.kind, model.list->count, &copy, err)) return false;
    copy.list->type = model.list->type;
    if (!carry_items(ctx, outward, model, copy.list, err)) {
        value_release(copy);
        return false;
    }
    *result = copy;
    return true;
}

bool rows_carry_out(Context *ctx, Rows *rows, Value value, RowsCarrier carrier, Value *result, Error *err)
{
    static const Op carry = {"prim.carry_out()", .primitive = carry_out};
    return primitive_apply(&(Call){.ctx = ctx, .op = &carry, .data = &(Outward){rows, value, carrier}}, result, err);
}
