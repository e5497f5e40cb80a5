/* Runs an operator for the active examples: once, once for each group of like examples, or once for each example. */
#include <stdlib.h>

#include "batch/rules/list_prefixes.h"
#include "batch/rules/primitive.h"
#include "runtime/tensor/placeholder.h"
#include "runtime/value/dict.h"

static bool is_ragged(const Op *op, int arg)
{
    return op->ragged >> (arg < 31 ? arg : 31) & 1;
}

/* An error that did not come from one example is every active example's. */
static bool fail_active(Context *ctx, const Error *err)
{
    if (err->kind == ERROR_MEMORY) return false;
    for (int lane = 0; ctx->active && lane < ctx->active->count; lane++)
        context_fail(ctx, ctx->active->examples[lane], err);
    return true;
}

static bool builtin_varies(const Call *call)
{
    const Op *op = call->op;
    if (op->flags & OP_VARIES) return true;
    bool structural = op->flags & OP_STRUCTURAL;
    for (int i = 0; i < call->count; i++) {
        if (!(structural && is_ragged(op, i)) && value_differs(call->args[i])) return true;
    }
    if ((op->flags & OP_WRITES) && !context_may_write(call->ctx, call->args[0].list->owner, true)) return true;
    for (int i = 0; !structural && i < call->count; i++) {
        if (call->args[i].kind < VALUE_TUPLE) continue;
        if (op->flags & OP_STOPS_EARLY ? value_may_vary(call->args[i]) : value_varies(call->args[i])) return true;
    }
    return false;
}

/* Replaces a container that other examples see with the current example's own copy. */
static bool make_private(Context *ctx, Value *container, Error *err)
{
    List *list = container->list;
    if (!list->copies) list->copies = lanes_new(context_writers(ctx, list->owner), err);
    if (!list->copies) return false;
    Value *copy = &list->copies->values[cohort_lane(list->copies->cohort, ctx->example)];
    if (!list_copy(ctx, *container, copy, err)) return false;
    *container = *copy;
    return true;
}

static inline bool run_builtin(Call *call, Value *result, Error *err)
{
    const Context *ctx = call->ctx;
    if (ctx->has_shuffled && !(call->op->flags & (OP_STRUCTURAL | OP_STOPS_EARLY))) {
        for (int i = 0; i < call->count; i++)
            value_order_dicts(call->args[i], ctx->example);
    }
    for (int i = 0; i < call->count; i++) {
        if (call->args[i].kind == VALUE_COMPLEX) return builtin_on_complex(call, result, err);
    }
    return call->op->builtin(call, result, err);
}

/* `data` is the arguments for the whole batch; `call` has room for one example's. */
static inline bool builtin_for_example(Call *call, const void *data, Value *result, Error *err)
{
    Context *ctx = call->ctx;
    const Value *shared = data;
    Value *own = (Value *)call->args;
    int example = ctx->example, count = call->count;
    if (call->op->flags & OP_WRITES) {
        Value target = value_for(shared[0], example);
        if (target.list->owner && !context_may_write(ctx, target.list->owner, false) &&
            !make_private(ctx, &target, err))
            return false;
    }
    for (int i = 0; i < count; i++)
        own[i] = value_for(shared[i], example);
    return run_builtin(call, result, err);
}

static bool apply_builtin(Call *call, Value *result, Error *err)
{
    Context *ctx = call->ctx;
    if (!builtin_varies(call)) {
        if (ctx->active->count > 1) usage_note_shared_work(&ctx->usage);
        if (run_builtin(call, result, err)) return true;
        *result = value_none();
        return fail_active(ctx, err);
    }
    usage_note_varying_work(&ctx->usage);
    if (call->op->over_lanes && call->op->over_lanes(call, result, err)) return true;
    if ((call->op->flags & OP_TAKES_PREFIXES) && !value_settle(call->ctx, call->args[0], err)) return false;
    Call single = *call;
    if (call->spent && call->args[0].kind != VALUE_LANES) single.spent = 0; /* The next example needs it too. */
    single.args = arena_raw(&call->ctx->scratch, call->count, sizeof(Value), err);
    return single.args && call_each(&single, true, builtin_for_example, call->args, result, err);
}

typedef struct {
    uint64_t key;
    int example;
} Member;

static int compare_members(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return a->example - b->example;
}

static bool apply_primitive(const Call *call, Value *result, Error *err);

/* Runs the primitive for members [0, count), and makes the piece for them. */
static bool apply_to_group(const Call *call, const Member *members, int count, Piece *piece, Error *err)
{
    Context *ctx = call->ctx;
    int *examples = arena_raw(&ctx->scratch, count, sizeof *examples, err);
    if (!examples) return false;
    for (int i = 0; i < count; i++)
        examples[i] = members[i].example;
    piece->cohort = cohort_new(examples, count, err);
    if (!piece->cohort) return false;
    context_activate(ctx, piece->cohort);
    return apply_primitive(call, &piece->value, err);
}

/* Leaves the examples that were not yet dead active. */
static bool apply_to_groups(const Call *call, const uint64_t *keys, Value *result, Error *err)
{
    Context *ctx = call->ctx;
    const Cohort *active = ctx->active;
    Member *members = arena_raw(&ctx->scratch, active->count, sizeof *members, err);
    Piece *pieces = arena_alloc(&ctx->scratch, active->count, sizeof *pieces, err);
    if (!members || !pieces) return false;
    int count = 0, piece_count = 0;
    for (int lane = 0; lane < active->count; lane++) {
        int example = active->examples[lane];
        if (!ctx->examples[example].failure) members[count++] = (Member){keys[lane], example};
    }
    qsort(members, count, sizeof *members, compare_members);

    Cohort *whole = cohort_retain(ctx->active);
    bool ok = true;
    for (int start = 0, end = 0; ok && start < count; start = end) {
        while (end < count && members[end].key == members[start].key)
            end++;
        ok = apply_to_group(call, members + start, end - start, &pieces[piece_count++], err);
    }
    context_activate(ctx, whole);
    if (ok && piece_count > 0) ok = value_merge(whole, pieces, piece_count, result, err);
    for (int i = 0; i < piece_count; i++) {
        value_release(pieces[i].value);
        cohort_release(pieces[i].cohort);
    }
    cohort_release(whole);
    return ok;
}

/* An operator that returns its argument, as in-place ones do, returns the very tensors that the examples passed. */
static void restore_identity(const Call *call, Value regrouped, Value *result)
{
    if (result->kind != VALUE_TENSOR || regrouped.kind != VALUE_TENSOR || result->tensor != regrouped.tensor) return;
    tensor_release(result->tensor);
    *result = value_retain(call->args[0]);
}

static bool takes_float8(const Call *call)
{
    unsigned flags = call->op->flags;
    if (flags & (OP_TAKES_FLOAT8 | OP_STRUCTURAL)) return true;
    return !(flags & OP_WRITES) && ((flags & OP_ALIASES) || (call->type && !type_holds(call->type, TYPE_TENSOR)));
}

static bool check_argument(Call *attempt, const Tensor *tensor, Error *err)
{
    if (tensor_is_placeholder(tensor)) {
        call_check_stored(attempt, tensor, err);
        return false;
    }
    return !dtype_is_float8(tensor->dtype) || takes_float8(attempt) ||
           error_set(err, "%s is only for storage; convert the tensor to a wider dtype first",
                     dtype_name(tensor->dtype));
}

static bool take_argument(Call *attempt, Value value, bool ragged, Value *result, Error *err)
{
    if (!call_regroup(attempt, value, ragged, result, err)) return false;
    if (result->kind != VALUE_TENSOR || check_argument(attempt, result->tensor, err)) return true;
    value_release(*result);
    return false;
}

static bool apply_primitive(const Call *call, Value *result, Error *err)
{
    const Op *op = call->op;
    Value *args = arena_raw(&call->ctx->scratch, call->count, sizeof *args, err);
    if (!args) return false;
    Call attempt = *call;
    attempt.args = args;
    int ready = 0;
    for (; ready < call->count; ready++) {
        if ((op->flags & OP_STRUCTURAL) && is_ragged(op, ready)) {
            args[ready] = value_retain(call->args[ready]);
        } else if (!take_argument(&attempt, call->args[ready], is_ragged(op, ready), &args[ready], err)) {
            break;
        }
    }
    bool ok = ready == call->count;
    bool is_nested = ok && call->ctx->has_nested && nested_is_involved(&attempt);
    if (is_nested) attempt.spent = 0; /* Its rule may call the operator several times. */
    ok = ok && (is_nested ? nested_apply(&attempt, call->args, result, err) : op->primitive(&attempt, result, err));
    if (ok && call->count > 0) restore_identity(call, args[0], result);
    while (ready > 0)
        value_release(args[--ready]);
    if (ok) return true;
    *result = value_none();
    return attempt.groups ? apply_to_groups(call, attempt.groups, result, err) : fail_active(call->ctx, err);
}

bool primitive_apply(const Call *call, Value *result, Error *err)
{
    Context *ctx = call->ctx;
    int failed_before = ctx->failed_count;
    *result = value_none();
    bool ok =
        apply_primitive(call, result, err) && (ctx->failed_count == failed_before || context_drop_failed(ctx, err));
    if (!ok || !ctx->active) {
        value_release(*result);
        *result = value_none();
    }
    return ok;
}

static bool anything_varies(const Call *call)
{
    for (int i = 0; i < call->count; i++) {
        if (value_varies(call->args[i])) return true;
    }
    return call->op->flags & OP_VARIES;
}

/* The fallback: every example is a group of its own. */
static bool apply_one_by_one(const Call *call, Value *result, Error *err)
{
    Context *ctx = call->ctx;
    if (ctx->options.strict) {
        error_set(err, "%.*s would run one example at a time, which --strict refuses", (int)op_name_length(call->op),
                  call->op->schema);
        return fail_active(ctx, err);
    }
    uint64_t *keys = arena_raw(&ctx->scratch, ctx->active->count, sizeof *keys, err);
    if (!keys) return false;
    for (int lane = 0; lane < ctx->active->count; lane++)
        keys[lane] = lane;
    ctx->counters.fallback_calls++;
    return apply_to_groups(call, keys, result, err);
}

static bool apply(Call *call, Value *result, Error *err)
{
    Context *ctx = call->ctx;
    int failed_before = ctx->failed_count;
    *result = value_none();
    bool ok;
    if (!call->op->builtin) usage_note_varying_work(&ctx->usage);
    if (call->op->builtin) {
        ok = apply_builtin(call, result, err);
    } else if ((ctx->options.force_fallback || (call->op->flags & OP_FALLS_BACK)) && anything_varies(call)) {
        ok = apply_one_by_one(call, result, err);
    } else {
        ok = apply_primitive(call, result, err);
    }
    arena_reset(&ctx->scratch);
    if (ok && ctx->failed_count > failed_before) ok = context_drop_failed(ctx, err);
    if (!ok || !ctx->active) {
        value_release(*result);
        *result = value_none();
    }
    return ok;
}

bool op_apply(Context *ctx, const Op *op, const Type *type, const void *data, const Value *args, int count,
              Value *result, Error *err)
{
    Call call = {.ctx = ctx, .op = op, .type = type, .data = data, .args = args, .count = count};
    return apply(&call, result, err);
}

bool op_apply_last(Context *ctx, const Op *op, const Type *type, const void *data, const Value *args, int count,
                   Value *result, Error *err)
{
    Call call = {.ctx = ctx, .op = op, .type = type, .data = data, .args = args, .count = count};
    if ((op->flags & OP_APPENDS) && *args[0].refs == 1) call.spent = ARG(0);
    for (int i = 0; !op->builtin && i < count && i < 32; i++) {
        const Tensor *tensor = call_optional_tensor(&call, i);
        if (tensor && tensor->refs == 1 && !tensor->replaced && !tensor->history && !tensor->components)
            call.spent |= ARG(i);
    }
    return apply(&call, result, err);
}
