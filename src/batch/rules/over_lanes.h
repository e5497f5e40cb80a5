/* over_lanes.h: a builtin on two numbers, compiled into one loop over the examples. See Op.over_lanes. */
#pragma once

#include "runtime/op.h"

/* Where each example's number is. A shared one has a `step` of 0. */
typedef struct {
    ValueKind kind;
    const Value *values;
    const Cohort *wider; /* If the active lanes are scattered among its own. */
    int step;
} NumberColumn;

static inline NumberColumn number_column(const Value *arg, const Cohort *active)
{
    if (arg->kind != VALUE_LANES) return (NumberColumn){value_is_number(*arg) ? arg->kind : VALUE_NONE, arg, NULL, 0};
    const Lanes *lanes = arg->lanes;
    int offset = cohort_offset(lanes->cohort, active);
    if (offset == SCATTERED_LANES) return (NumberColumn){lanes->number_kind, lanes->values, lanes->cohort, 1};
    return (NumberColumn){lanes->number_kind, lanes->values + offset, NULL, 1};
}

static inline int64_t column_bits(NumberColumn column, const Cohort *active, int lane)
{
    return column.values[column.wider ? cohort_lane(column.wider, active->examples[lane]) : lane * column.step].i;
}

static inline __attribute__((always_inline)) bool fill_lanes(OpFunction function, Call call, NumberColumn a,
                                                             ValueKind a_kind, NumberColumn b, ValueKind b_kind,
                                                             Lanes *lanes, Error *err)
{
    const Cohort *active = lanes->cohort;
    Op op = {.variant = call.op->variant};
    Value args[2], own;
    call.op = &op;
    call.args = args;
    call.count = 2;
    for (int lane = 0, count = active->count; lane < count; lane++) {
        args[0] = (Value){.kind = a_kind, .i = column_bits(a, active, lane)};
        args[1] = (Value){.kind = b_kind, .i = column_bits(b, active, lane)};
        if (!function(&call, &own, err)) return false;
        lanes->values[lane] = own;
    }
    return true;
}

/* Known kinds let the compiler drop the function's tests of them. */
static inline __attribute__((always_inline)) bool numbers_over_lanes(OpFunction function, Call *call, Value *result,
                                                                     Error *err)
{
    Cohort *active = call->ctx->active;
    if (call->count != 2) return false;
    NumberColumn a = number_column(&call->args[0], active), b = number_column(&call->args[1], active);
    Lanes *lanes = a.kind != VALUE_NONE && b.kind != VALUE_NONE ? lanes_unfilled(active, err) : NULL;
    if (!lanes) return false;
    bool ok;
    if (a.kind == VALUE_FLOAT && b.kind == VALUE_FLOAT) {
        ok = fill_lanes(function, *call, a, VALUE_FLOAT, b, VALUE_FLOAT, lanes, err);
    } else if (a.kind == VALUE_INT && b.kind == VALUE_INT) {
        ok = fill_lanes(function, *call, a, VALUE_INT, b, VALUE_INT, lanes, err);
    } else {
        ok = fill_lanes(function, *call, a, a.kind, b, b.kind, lanes, err);
    }
    if (ok) {
        *result = lanes_finish(lanes);
    } else {
        lanes->number_kind = VALUE_INT; /* So that the lanes that were never set are not looked at. */
        value_release((Value){.kind = VALUE_LANES, .lanes = lanes});
    }
    return ok;
}

#define OVER_LANES(function)                                                                          \
    __attribute__((flatten)) static bool function##_over_lanes(Call *call, Value *result, Error *err) \
    {                                                                                                 \
        return numbers_over_lanes(function, call, result, err);                                       \
    }

/* The fields of an Op for a function that has been through OVER_LANES. */
#define ON_NUMBERS(function) .builtin = function, .over_lanes = function##_over_lanes
