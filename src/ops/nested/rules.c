#include "ops/nested/rules.h"

#include <inttypes.h>

#include "base/memory.h"
#include "batch/rules/copy.h"
#include "ops/nested/nested.h"

enum { MAX_RULE_ARGS = 5 };

static bool refuse(Error *err)
{
    return error_set(err, "this operator does not take a nested tensor; use unbind() or to_padded_tensor()");
}

bool nested_whole(Call *call, Value *result, Error *err)
{
    return call->op->primitive(call, result, err);
}

bool nested_unchanged(Call *call, Value *result, Error *err)
{
    (void)err;
    *result = value_retain(call->args[0]);
    return true;
}

bool nested_detach(Call *call, Value *result, Error *err)
{
    const Tensor *nested = call->args[0].tensor;
    return return_tensor(nested_new(call, nested, nested->rank, nested->components, nested->jagged, err), result);
}

bool nested_each(Call *call, Value *result, Error *err)
{
    return nested_run(call, call, (Componentwise){0}, result, err);
}

bool nested_broadcast(Call *call, Value *result, Error *err)
{
    return nested_run(call, call, (Componentwise){.broadcasts = true}, result, err);
}

bool nested_each_matrix(Call *call, Value *result, Error *err)
{
    return nested_run(call, call, (Componentwise){.broadcasts = true, .least_rank = 3}, result, err);
}

bool nested_each_vector(Call *call, Value *result, Error *err)
{
    return nested_run(call, call, (Componentwise){.least_rank = 2}, result, err);
}

static bool adds_dim(const Op *op)
{
    return op->flags & OP_ADDS_DIM;
}

/* Groups the examples by the dimension that an argument names. */
static bool agreed_dim(Call *call, int arg, int *dim, Error *err)
{
    Value agreed;
    int rank = call->args[0].tensor->rank + adds_dim(call->op);
    return call_regroup(call, call->args[arg], false, &agreed, err) && dim_wrap(agreed.i, rank, dim, err);
}

static bool inner_dim(int dim, Value *result, Error *err)
{
    *result = value_int(dim - 1);
    return dim > 0 || error_set(err, "this operator cannot work along dimension 0 of a nested tensor");
}

/* Of a permutation, the first item must be dimension 0, and is left out. */
static bool inner_dims(Call *call, int arg, Value *result, Error *err)
{
    const List *given = call->args[arg].list;
    bool keeps_first = call->op->id == ID_PERMUTE;
    if (!list_new(call->ctx, VALUE_LIST, given->count, result, err)) return false;
    for (size_t i = 0; i < given->count; i++) {
        int dim;
        if (!dim_wrap(value_for(given->items[i], call_first(call)).i, call->args[0].tensor->rank, &dim, err))
            return false;
        if (keeps_first && i == 0 && dim == 0) continue;
        if (!inner_dim(dim, &result->list->items[result->list->count++], err)) return false;
    }
    return given->count > 0 || inner_dim(0, &(Value){0}, err);
}

bool nested_along_dims(Call *call, Value *result, Error *err)
{
    if (call->count > MAX_RULE_ARGS) return refuse(err);
    Value args[MAX_RULE_ARGS] = {0};
    bool ok = true;
    for (int i = 0, dim; ok && i < call->count; i++) {
        if (!(call->op->dims & ARG(i))) {
            args[i] = value_retain(call->args[i]);
        } else if (call->args[i].kind >= VALUE_TUPLE) {
            ok = inner_dims(call, i, &args[i], err);
        } else {
            ok = agreed_dim(call, i, &dim, err) && inner_dim(dim, &args[i], err);
        }
    }
    Call each = *call;
    each.args = args;
    ok = ok && nested_run(call, &each, (Componentwise){0}, result, err);
    for (int i = 0; i < call->count; i++)
        value_release(args[i]);
    return ok;
}

static bool report_irregular(int dim, Error *err)
{
    return error_set(err, "the components of this nested tensor differ in size along dimension %d", dim);
}

static bool join_nested(Call *call, const Op *op, const Value *pieces, int count, Value dim, Value *result, Error *err)
{
    Value *args = arena_raw(&call->ctx->scratch, count + 1, sizeof *args, err);
    if (!args) return false;
    for (int i = 0; i < count; i++) {
        if (!pieces[i].tensor->components) return error_set(err, "a nested tensor can be joined only to nested ones");
        args[i] = pieces[i];
    }
    int wrapped;
    return dim_wrap(dim.i, pieces[0].tensor->rank + adds_dim(op), &wrapped, err) &&
           inner_dim(wrapped, &args[count], err) &&
           nested_run(call, &(Call){.op = op, .args = args, .count = count + 1},
                      (Componentwise){.broadcasts = true, .listed = true}, result, err);
}

static bool note_regrouped(const Call *call, Value given, Value regrouped, Error *err)
{
    const NestedRoute *route = nested_route(call);
    return !route->note_regrouped || route->note_regrouped(call->ctx, given, regrouped, err);
}

bool nested_join_list(Call *call, Value *result, Error *err)
{
    Value pieces;
    if (!call_regroup(call, call->args[0], false, &pieces, err)) return false;
    bool ok = note_regrouped(call, call->args[0], pieces, err) &&
              join_nested(call, call->op, pieces.list->items, (int)pieces.list->count, call->args[1], result, err);
    value_release(pieces);
    return ok;
}

bool nested_join_pair(Call *call, Value *result, Error *err)
{
    return join_nested(call, op_find(ID_CAT), call->args, 2, call->args[2], result, err);
}

bool nested_select_item(Call *call, Value *result, Error *err)
{
    int dim;
    if (!agreed_dim(call, 1, &dim, err)) return false;
    if (dim > 0) return nested_along_dims(call, result, err);
    return return_tensor(nested_select(call, call->args[0].tensor, call->args[2], err), result);
}

static bool components_of_example(Call *call, const void *data, Value *result, Error *err)
{
    const Tensor *nested = data;
    int example = call->ctx->example;
    Value list;
    if (!list_new(call->ctx, VALUE_LIST, nested_count(nested, example), &list, err)) return false;
    for (int64_t i = 0; i < nested_count(nested, example); i++) {
        Layout layout;
        nested_layout(nested, example, i, &layout);
        Tensor *view = tensor_new(call->ctx, tensor_storage(nested, example), nested->dtype, &layout, err);
        if (!view) {
            value_release(list);
            return false;
        }
        view->uncommitted = nested->uncommitted;
        list.list->items[list.list->count++] = value_tensor(view);
    }
    *result = list;
    return true;
}

bool nested_unbind(Call *call, Value *result, Error *err)
{
    int dim;
    if (!agreed_dim(call, 1, &dim, err)) return false;
    if (dim > 0) return error_set(err, "unbind: a nested tensor comes apart only along dimension 0");
    return call_each(call, true, components_of_example, call->args[0].tensor, result, err);
}

/* Runs a subscript without its first index, which has `width` arguments, on `tensor`. */
static bool rest_of_subscript(Call *call, int pattern_arg, int width, Value tensor, Value *result, Error *err)
{
    const String *pattern = call->args[pattern_arg].string;
    Value *args = arena_raw(&call->ctx->scratch, call->count, sizeof *args, err);
    Call rest = {call->ctx, call->op, call->type, call->data, args, .count = call->count - width};
    for (int i = 0; args && i < rest.count; i++)
        args[i] = i == 0 ? tensor : call->args[i <= pattern_arg ? i : i + width];
    if (!args || !string_new(pattern->bytes + 1, pattern->length - 1, &args[pattern_arg], err)) return false;
    bool ok = tensor.tensor->components ? nested_run(call, &rest, (Componentwise){0}, result, err)
                                        : primitive_apply(&rest, result, err);
    value_release(args[pattern_arg]);
    return ok;
}

bool nested_subscript(Call *call, Value *result, Error *err)
{
    int pattern_arg = call->op->flags & OP_WRITES ? 2 : 1;
    const Value *items = &call->args[pattern_arg + 1];
    char first = call->args[pattern_arg].string->bytes[0];
    if (!call->args[0].tensor->components) return refuse(err);
    if (first == 'e' || first == '\0') return nested_each(call, result, err);
    if (first == 's' && items[0].kind == VALUE_NONE && items[1].kind == VALUE_NONE && items[2].kind == VALUE_NONE)
        return rest_of_subscript(call, pattern_arg, 3, call->args[0], result, err);
    if (first != 'i') return error_set(err, "the first index of a nested tensor must be an int, ':' or '...'");
    Tensor *component = nested_select(call, call->args[0].tensor, items[0], err);
    bool ok = component && rest_of_subscript(call, pattern_arg, 1, value_tensor(component), result, err);
    tensor_release(component);
    return ok;
}

/* Where several sizes are -1, each keeps the size of its dimension. That which differs is left to be inferred. */
static void inherit_sizes(const Tensor *nested, int example, List *sizes)
{
    int unknown = 0;
    for (size_t i = 0; i < sizes->count; i++)
        unknown += sizes->items[i].i == -1;
    for (int i = 0; unknown > 1 && i < (int)sizes->count && i + 1 < nested->rank; i++) {
        if (sizes->items[i].i == -1) sizes->items[i] = value_int(nested_size(nested, example, i + 1));
    }
}

static bool sizes_of_component(Call *call, const void *data, Value *result, Error *err)
{
    (void)data;
    int example = call->ctx->example;
    const List *sizes = value_for(call->args[1], example).list;
    int64_t count = nested_count(call->args[0].tensor, example);
    int64_t first = sizes->count > 0 ? value_for(sizes->items[0], example).i : 0;
    if (sizes->count == 0 || (first != count && first != -1))
        return error_set(err, "the new shape of this nested tensor must start with %" PRId64, count);
    if (!list_new(call->ctx, VALUE_LIST, sizes->count, result, err)) return false;
    for (size_t i = 1; i < sizes->count; i++)
        result->list->items[result->list->count++] = value_for(sizes->items[i], example);
    inherit_sizes(call->args[0].tensor, example, result->list);
    return true;
}

bool nested_reshape(Call *call, Value *result, Error *err)
{
    Value args[] = {call->args[0], value_none()};
    int failed_before = call->ctx->failed_count;
    if (!call_each(call, true, sizes_of_component, NULL, &args[1], err)) return false;
    Call each = *call;
    each.args = args;
    bool all_fit = call->ctx->failed_count == failed_before;
    if (!all_fit) call_groups(call, err);
    bool ok = all_fit && nested_run(call, &each, (Componentwise){0}, result, err);
    value_release(args[1]);
    return ok;
}

/* Groups the examples by what the test says of their first argument. */
static bool agreed_truth(Call *call, bool (*test)(const Tensor *nested, int example), bool *truth, Error *err)
{
    const Cohort *active = call->ctx->active;
    *truth = test(call->args[0].tensor, active->examples[0]);
    for (int lane = 1; lane < active->count; lane++) {
        if (test(call->args[0].tensor, active->examples[lane]) == *truth) continue;
        if (!call_groups(call, err)) return false;
        call->groups[lane] = 1;
    }
    return !call->groups;
}

static bool is_one_matrix(const Tensor *nested, int example)
{
    return nested_size(nested, example, nested->rank - 1) > 0 && nested_is_packed(nested, example);
}

/* Packed components need no rows: their vectors are one matrix already. */
bool nested_linear(Call *call, Value *result, Error *err)
{
    const Tensor *input = call->args[0].tensor, *weight = call->args[1].tensor, *bias = call_optional_tensor(call, 2);
    bool suits = !call->ctx->tape && input->components && input->rank > 1 && !weight->components && weight->rank == 2 &&
                 (!bias || (!bias->components && bias->rank == 1));
    if (suits && !agreed_truth(call, is_one_matrix, &suits, err)) return false;
    if (!suits) return nested_each_vector(call, result, err);
    Tensor *matrix = nested_as_matrix(call, input, err);
    if (!matrix) return false;
    Value args[] = {value_tensor(matrix), call->args[1], call->args[2]}, product = value_none();
    Call dense = *call;
    dense.args = args;
    bool ok = call->op->primitive(&dense, &product, err) &&
              return_tensor(nested_from_matrix(call, input, product.tensor, err), result);
    call->groups = dense.groups;
    value_release(product);
    tensor_release(matrix);
    return ok;
}

static bool pack_component(Call *call, Value *result, Error *err)
{
    Tensor *tensor = call->args[0].tensor;
    return return_tensor(tensor_clone(call, tensor, tensor->dtype, ORDER_CONTIGUOUS, err), result);
}

bool nested_contiguous(Call *call, Value *result, Error *err)
{
    static const Op pack = {"prim.contiguous(self: Tensor) -> Tensor", .primitive = pack_component,
                            .derivative = "identity"};
    bool packed;
    if (!agreed_truth(call, nested_is_packed, &packed, err)) return false;
    if (packed) return nested_unchanged(call, result, err);
    return nested_run(call, &(Call){.op = &pack, .args = call->args, .count = 1}, (Componentwise){0}, result, err);
}

static bool measure_example(Call *call, const void *data, Value *result, Error *err)
{
    const Tensor *nested = call->args[0].tensor;
    int example = call->ctx->example, dim = *(const int *)data;
    if (call->op->id == ID_IS_CONTIGUOUS) {
        *result = value_bool(nested_is_packed(nested, example));
    } else if (call->op->id == ID_NUMEL) {
        *result = value_int(0);
        for (int64_t i = 0; i < nested_count(nested, example); i++) {
            Layout layout;
            nested_layout(nested, example, i, &layout);
            result->i += layout_numel(&layout);
        }
    } else {
        *result = value_int(nested_size(nested, example, dim));
    }
    return result->i >= 0 || call->op->id == ID_COMMON_SIZE || report_irregular(dim, err);
}

bool nested_no_shape(Call *call, Value *result, Error *err)
{
    (void)call, (void)result;
    return error_set(err, "a nested tensor has no one shape; use size(dim) or unbind()");
}

bool nested_measure(Call *call, Value *result, Error *err)
{
    int dim = 0;
    return (!call->op->dims || agreed_dim(call, 1, &dim, err)) &&
           call_each(call, true, measure_example, &dim, result, err);
}

static bool holds_nested(Value value, int example, int depth)
{
    value = value_for(value, example);
    if (value.kind == VALUE_TENSOR) return value.tensor->components != NULL;
    for (size_t i = 0; value.kind >= VALUE_TUPLE && depth < MAX_RANK && i < value.list->count; i++) {
        if (holds_nested(value.list->items[i], example, depth + 1)) return true;
    }
    return false;
}

static bool example_is_involved(const Call *call, int example)
{
    for (int i = 0; i < call->count; i++) {
        if (holds_nested(call->args[i], example, 0)) return true;
    }
    return false;
}

/* Examples agree on this, unless an argument arrives untouched. */
bool nested_is_involved(const Call *call)
{
    const Cohort *active = call->ctx->active;
    for (int lane = 0; lane < (call->op->flags & OP_STRUCTURAL ? active->count : 1); lane++) {
        if (example_is_involved(call, active->examples[lane])) return true;
    }
    return false;
}

bool nested_apply(Call *call, const Value *given, Value *result, Error *err)
{
    for (int i = 0; i < call->count; i++) {
        if (!note_regrouped(call, given[i], call->args[i], err)) return false;
    }
    if (call->op->nested) return call->op->nested(call, result, err);
    const Cohort *active = call->ctx->active;
    refuse(err);
    for (int lane = 0; lane < active->count; lane++) {
        int example = active->examples[lane];
        if (example_is_involved(call, example) && !call_fail(call, example, err)) break;
    }
    return false;
}
