/* What each primitive means for a nested tensor. Most run on the components, once their dimensions are renumbered. */
#include <inttypes.h>

#include "base/memory.h"
#include "batch/rules/copy.h"
#include "ops/nested/nested.h"

enum { MAX_RULE_ARGS = 5 };

typedef struct Rule Rule;
struct Rule {
    const char *name;
    bool (*apply)(Call *call, const Rule *rule, Value *result, Error *err);
    unsigned dims; /* The arguments that are dimensions, or lists of them. */
    Componentwise how;
};

static bool refuse(Error *err)
{
    return error_set(err, "this operator does not take a nested tensor; use unbind() or to_padded_tensor()");
}

static bool as_it_is(Call *call, const Rule *rule, Value *result, Error *err)
{
    (void)rule;
    return call->op->primitive(call, result, err);
}

static bool unchanged(Call *call, const Rule *rule, Value *result, Error *err)
{
    (void)rule, (void)err;
    *result = value_retain(call->args[0]);
    return true;
}

static bool detached(Call *call, const Rule *rule, Value *result, Error *err)
{
    (void)rule;
    const Tensor *nested = call->args[0].tensor;
    return return_tensor(nested_new(call, nested, nested->rank, nested->components, nested->jagged, err), result);
}

static bool on_components(Call *call, const Rule *rule, Value *result, Error *err)
{
    return nested_run(call, call, rule->how, result, err);
}

/* Groups the examples by the dimension that an argument names. */
static bool agreed_dim(Call *call, int arg, int *dim, Error *err)
{
    Value agreed;
    int rank = call->args[0].tensor->rank + op_is_named(call->op, "torch.unsqueeze");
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
    bool keeps_first = op_is_named(call->op, "torch.permute");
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

static bool along_dims(Call *call, const Rule *rule, Value *result, Error *err)
{
    if (rule->dims >> call->count || call->count > MAX_RULE_ARGS) return refuse(err);
    Value args[MAX_RULE_ARGS] = {0};
    bool ok = true;
    for (int i = 0, dim; ok && i < call->count; i++) {
        if (!(rule->dims & ARG(i))) {
            args[i] = value_retain(call->args[i]);
        } else if (call->args[i].kind >= VALUE_TUPLE) {
            ok = inner_dims(call, i, &args[i], err);
        } else {
            ok = agreed_dim(call, i, &dim, err) && inner_dim(dim, &args[i], err);
        }
    }
    Call each = *call;
    each.args = args;
    ok = ok && nested_run(call, &each, rule->how, result, err);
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
    return dim_wrap(dim.i, pieces[0].tensor->rank + op_is_named(op, "torch.stack"), &wrapped, err) &&
           inner_dim(wrapped, &args[count], err) &&
           nested_run(call, &(Call){.op = op, .args = args, .count = count + 1},
                      (Componentwise){.broadcasts = true, .listed = true}, result, err);
}

static bool note_regrouped(const Call *call, Value given, Value regrouped, Error *err)
{
    const NestedRoute *route = nested_route(call);
    return !route->note_regrouped || route->note_regrouped(call->ctx, given, regrouped, err);
}

static bool join_list(Call *call, const Rule *rule, Value *result, Error *err)
{
    (void)rule;
    Value pieces;
    if (!call_regroup(call, call->args[0], false, &pieces, err)) return false;
    bool ok = note_regrouped(call, call->args[0], pieces, err) &&
              join_nested(call, call->op, pieces.list->items, (int)pieces.list->count, call->args[1], result, err);
    value_release(pieces);
    return ok;
}

static bool join_pair(Call *call, const Rule *rule, Value *result, Error *err)
{
    (void)rule;
    return join_nested(call, op_find("torch.cat"), call->args, 2, call->args[2], result, err);
}

static bool select_item(Call *call, const Rule *rule, Value *result, Error *err)
{
    int dim;
    if (!agreed_dim(call, 1, &dim, err)) return false;
    if (dim > 0) return along_dims(call, rule, result, err);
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

static bool unbind(Call *call, const Rule *rule, Value *result, Error *err)
{
    (void)rule;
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

static bool subscript(Call *call, const Rule *rule, Value *result, Error *err)
{
    int pattern_arg = call->op->flags & OP_WRITES ? 2 : 1;
    const Value *items = &call->args[pattern_arg + 1];
    char first = call->args[pattern_arg].string->bytes[0];
    if (!call->args[0].tensor->components) return refuse(err);
    if (first == 'e' || first == '\0') return on_components(call, rule, result, err);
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

static bool reshape(Call *call, const Rule *rule, Value *result, Error *err)
{
    if (call->args[1].kind == VALUE_DTYPE) return on_components(call, rule, result, err);
    Value args[] = {call->args[0], value_none()};
    int failed_before = call->ctx->failed_count;
    if (!call_each(call, true, sizes_of_component, NULL, &args[1], err)) return false;
    Call each = *call;
    each.args = args;
    bool all_fit = call->ctx->failed_count == failed_before;
    if (!all_fit) call_groups(call, err);
    bool ok = all_fit && nested_run(call, &each, rule->how, result, err);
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
static bool linear(Call *call, const Rule *rule, Value *result, Error *err)
{
    const Tensor *input = call->args[0].tensor, *weight = call->args[1].tensor, *bias = call_optional_tensor(call, 2);
    bool suits = !call->ctx->tape && input->components && input->rank > 1 && !weight->components && weight->rank == 2 &&
                 (!bias || (!bias->components && bias->rank == 1));
    if (suits && !agreed_truth(call, is_one_matrix, &suits, err)) return false;
    if (!suits) return on_components(call, rule, result, err);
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

static bool contiguous(Call *call, const Rule *rule, Value *result, Error *err)
{
    static const Op pack = {"prim.contiguous(self: Tensor) -> Tensor", .primitive = pack_component};
    bool packed;
    if (!agreed_truth(call, nested_is_packed, &packed, err)) return false;
    if (packed) return unchanged(call, rule, result, err);
    return nested_run(call, &(Call){.op = &pack, .args = call->args, .count = 1}, rule->how, result, err);
}

static bool measure_example(Call *call, const void *data, Value *result, Error *err)
{
    const Tensor *nested = call->args[0].tensor;
    int example = call->ctx->example, dim = *(const int *)data;
    if (op_is_named(call->op, "Tensor.is_contiguous")) {
        *result = value_bool(nested_is_packed(nested, example));
    } else if (op_is_named(call->op, "torch.numel")) {
        *result = value_int(0);
        for (int64_t i = 0; i < nested_count(nested, example); i++) {
            Layout layout;
            nested_layout(nested, example, i, &layout);
            result->i += layout_numel(&layout);
        }
    } else {
        *result = value_int(nested_size(nested, example, dim));
    }
    return result->i >= 0 || op_is_named(call->op, "prim.common_size") || report_irregular(dim, err);
}

static bool measure(Call *call, const Rule *rule, Value *result, Error *err)
{
    int dim = 0;
    if (rule->dims >> call->count) return error_set(err, "a nested tensor has no one shape; use size(dim) or unbind()");
    return (!rule->dims || agreed_dim(call, 1, &dim, err)) && call_each(call, true, measure_example, &dim, result, err);
}

static const Rule rules[] = {
    {"prim.fused", on_components, .how = {.broadcasts = true}},
    {"F.linear", linear, .how = {.least_rank = 2}},
    {"torch.matmul", on_components, .how = {.broadcasts = true, .least_rank = 3}},
    {"prim.attention", on_components, .how = {.broadcasts = true, .least_rank = 3}},
    {"prim.normalize", on_components, .how = {.least_rank = 2}},
    {"prim.assign_result", on_components, .how = {.broadcasts = true}},
    {"Tensor.copy_", on_components, .how = {.broadcasts = true}},
    {"torch.clone", .apply = on_components},
    {"prim.to", .apply = on_components},
    {"prim.full_like", .apply = on_components},
    {"prim.softmax", along_dims, .dims = ARG(1)},
    {"prim.sort", along_dims, .dims = ARG(1)},
    {"prim.scan", along_dims, .dims = ARG(2)},
    {"prim.scan_index", along_dims, .dims = ARG(2)},
    {"prim.reduce_index", along_dims, .dims = ARG(2)},
    {"prim.reduce", along_dims, .dims = ARG(2)},
    {"torch.transpose", along_dims, .dims = ARG(1) | ARG(2)},
    {"torch.flatten", along_dims, .dims = ARG(1) | ARG(2)},
    {"torch.permute", along_dims, .dims = ARG(1)},
    {"torch.slice", along_dims, .dims = ARG(1)},
    {"torch.unsqueeze", along_dims, .dims = ARG(1)},
    {"torch.squeeze", along_dims, .dims = ARG(1)},
    {"torch.chunk", along_dims, .dims = ARG(2)},
    {"torch.split", along_dims, .dims = ARG(2)},
    {"torch.split_with_sizes", along_dims, .dims = ARG(2)},
    {"torch.select", select_item, .dims = ARG(1)},
    {"torch.cat", .apply = join_list},
    {"torch.stack", .apply = join_list},
    {"prim.cat_pair", .apply = join_pair},
    {"prim.grow", .apply = join_pair},
    {"torch.unbind", .apply = unbind},
    {"prim.subscript", .apply = subscript},
    {"prim.add_subscript", .apply = subscript},
    {"prim.assign_subscript", .apply = subscript},
    {"torch.reshape", .apply = reshape},
    {"Tensor.view", .apply = reshape},
    {"Tensor.contiguous", .apply = contiguous},
    {"torch.detach", .apply = detached},
    {"prim.compact", .apply = unchanged},
    {"Tensor.size", measure, .dims = ARG(1)},
    {"Tensor.shape.getter", measure, .dims = ARG(1)},
    {"prim.common_size", measure, .dims = ARG(1)},
    {"builtins.len", .apply = measure},
    {"torch.numel", .apply = measure},
    {"Tensor.is_contiguous", .apply = measure},
    {"Tensor.dim", .apply = as_it_is},
    {"Tensor.ndim.getter", .apply = as_it_is},
    {"Tensor.dtype.getter", .apply = as_it_is},
    {"Tensor.device.getter", .apply = as_it_is},
    {"Tensor.is_nested.getter", .apply = as_it_is},
    {"Tensor.element_size", .apply = as_it_is},
    {"Tensor.storage_offset", .apply = as_it_is},
    {"torch.is_floating_point", .apply = as_it_is},
    {"torch.result_type", .apply = as_it_is},
    {"torch.as_strided", .apply = as_it_is},
    {"prim.is_jagged", .apply = as_it_is},
    {"prim.components", .apply = as_it_is},
    {"prim.become", .apply = as_it_is},
};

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
    if (call->op->flags & OP_POINTWISE) return on_components(call, &rules[0], result, err);
    if (call->op->flags & OP_SHOWS_STORAGE) return as_it_is(call, NULL, result, err);
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (op_is_named(call->op, rules[i].name)) return rules[i].apply(call, &rules[i], result, err);
    }
    const Cohort *active = call->ctx->active;
    refuse(err);
    for (int lane = 0; lane < active->count; lane++) {
        int example = active->examples[lane];
        if (example_is_involved(call, example) && !call_fail(call, example, err)) break;
    }
    return false;
}
