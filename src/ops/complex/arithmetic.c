/* Element-wise operators on complex tensors, as one real operator after another on their parts. */
#include "base/memory.h"
#include "ops/complex/complex.h"

/* A real operand has the number 0 as its imaginary part. */
typedef struct {
    Value re, im;
    bool is_complex;
} Parts;

/* After a failure, nothing more is computed and every value is None. */
typedef struct {
    Call *call;
    Error *err;
    bool failed;
    Value *made; /* Released at the end. */
    size_t made_count, made_capacity;
} Calculator;

static Value keep(Calculator *calc, bool ok, Value value)
{
    if (ok &&
        ARENA_RESERVE(&calc->call->ctx->scratch, calc->made, calc->made_capacity, calc->made_count + 1, calc->err))
        return calc->made[calc->made_count++] = value;
    if (ok) value_release(value);
    calc->failed = true;
    return value_none();
}

static Value keep_tensor(Calculator *calc, Tensor *tensor)
{
    return keep(calc, tensor != NULL, tensor ? value_tensor(tensor) : value_none());
}

static Value compute(Calculator *calc, PointwiseOp op, const Value *args, int count)
{
    Value result = value_none();
    if (calc->failed) return result;
    Call real = *calc->call;
    real.args = args;
    real.count = count;
    bool ok = pointwise_run_steps(&real, &(FusedStep){.op = op, .inputs = {0, 1, 2}}, 1, &result, calc->err);
    calc->call->groups = real.groups;
    return keep(calc, ok, result);
}

#define REAL(op, ...) compute(calc, POINTWISE_##op, (Value[]){__VA_ARGS__}, pointwise_arity(POINTWISE_##op))

static Parts complex_of(Value re, Value im)
{
    return (Parts){re, im, true};
}

static Parts real_of(Value value)
{
    return (Parts){value, value_float(0), false};
}

static Parts parts_of(Calculator *calc, Value value)
{
    if (calc->failed || value.kind != VALUE_TENSOR || value.tensor->dtype != DTYPE_COMPLEX64) return real_of(value);
    Value re = keep_tensor(calc, complex_part(calc->call, value.tensor, false, calc->err));
    return complex_of(re, keep_tensor(calc, complex_part(calc->call, value.tensor, true, calc->err)));
}

static Parts multiply(Calculator *calc, Parts a, Parts b)
{
    if (!a.is_complex) return complex_of(REAL(mul, a.re, b.re), REAL(mul, a.re, b.im));
    if (!b.is_complex) return complex_of(REAL(mul, a.re, b.re), REAL(mul, a.im, b.re));
    Value re = REAL(sub, REAL(mul, a.re, b.re), REAL(mul, a.im, b.im));
    return complex_of(re, REAL(add, REAL(mul, a.re, b.im), REAL(mul, a.im, b.re)));
}

static Parts shrink(Calculator *calc, Parts a, Value divisor)
{
    return complex_of(REAL(true_divide, a.re, divisor), REAL(true_divide, a.im, divisor));
}

/* Dividing twice by the magnitude avoids its square, which may overflow. */
static Parts divide(Calculator *calc, Parts a, Parts b)
{
    if (!b.is_complex) return shrink(calc, a, b.re);
    Value magnitude = REAL(hypot, b.re, b.im);
    Parts direction = shrink(calc, complex_of(b.re, REAL(neg, b.im)), magnitude);
    return shrink(calc, multiply(calc, a, direction), magnitude);
}

static Parts polar(Calculator *calc, Value magnitude, Value angle)
{
    return multiply(calc, real_of(magnitude), complex_of(REAL(cos, angle), REAL(sin, angle)));
}

static Parts power(Calculator *calc, Parts a, Value exponent)
{
    return polar(calc, REAL(pow, REAL(hypot, a.re, a.im), exponent), REAL(mul, REAL(atan2, a.im, a.re), exponent));
}

static Parts refuse(Calculator *calc, const FusedStep *step)
{
    if (!calc->failed)
        error_fill(calc->err, ERROR_INPUT, (Span){0}, "tsi does not support %s on complex tensors",
                   pointwise_name(step->op));
    calc->failed = true;
    return real_of(value_none());
}

static Parts evaluate(Calculator *calc, const FusedStep *step, Parts a, Parts b, Parts c)
{
    switch (step->op) {
    case POINTWISE_add:
        return complex_of(REAL(add, a.re, b.re), REAL(add, a.im, b.im));
    case POINTWISE_sub:
        return complex_of(REAL(sub, a.re, b.re), REAL(sub, a.im, b.im));
    case POINTWISE_neg:
        return complex_of(REAL(neg, a.re), REAL(neg, a.im));
    case POINTWISE_mul:
        return multiply(calc, a, b);
    case POINTWISE_square:
        return multiply(calc, a, a);
    case POINTWISE_true_divide:
        return divide(calc, a, b);
    case POINTWISE_reciprocal:
        return divide(calc, real_of(value_float(1)), a);
    case POINTWISE_abs:
        return real_of(REAL(hypot, a.re, a.im));
    case POINTWISE_exp:
        return polar(calc, REAL(exp, a.re), a.im);
    case POINTWISE_log:
        return complex_of(REAL(log, REAL(hypot, a.re, a.im)), REAL(atan2, a.im, a.re));
    case POINTWISE_sqrt:
        return power(calc, a, value_float(0.5));
    case POINTWISE_pow:
        return b.is_complex ? refuse(calc, step) : power(calc, a, b.re);
    case POINTWISE_eq:
        return real_of(REAL(bitwise_and, REAL(eq, a.re, b.re), REAL(eq, a.im, b.im)));
    case POINTWISE_ne:
        return real_of(REAL(bitwise_or, REAL(ne, a.re, b.re), REAL(ne, a.im, b.im)));
    case POINTWISE__where:
        if (a.is_complex) return refuse(calc, step);
        return complex_of(REAL(_where, a.re, b.re, c.re), REAL(_where, a.re, b.im, c.im));
    default:
        return refuse(calc, step);
    }
}

/* Each result is made whole, so that a chain gives the strides and errors of its steps. */
static Value run_step(Calculator *calc, const FusedStep *step, const Value *terms)
{
    int arity = pointwise_arity(step->op);
    Value args[3];
    Parts parts[3] = {0};
    bool is_complex = false;
    for (int i = 0; i < arity; i++) {
        args[i] = terms[step->inputs[i]];
        parts[i] = parts_of(calc, args[i]);
        is_complex |= parts[i].is_complex;
    }
    if (!is_complex) return compute(calc, step->op, args, arity);
    Parts result = evaluate(calc, step, parts[0], parts[1], parts[2]);
    if (calc->failed || !result.is_complex) return result.re;
    return keep_tensor(calc, complex_from_parts(calc->call, result.re.tensor, result.im.tensor, calc->err));
}

bool complex_run_steps(Call *call, const FusedStep *steps, int count, Value *result, Error *err)
{
    Calculator calc = {.call = call, .err = err};
    Value terms[FUSED_MAX_ARGS + FUSED_MAX_STEPS];
    memcpy(terms, call->args, call->count * sizeof *terms);
    for (int i = 0; i < count && !calc.failed; i++) {
        terms[FUSED_MAX_ARGS + i] = run_step(&calc, &steps[i], terms);
        if (calc.failed && !call->groups) step_failed(&steps[i], err);
    }
    if (!calc.failed) *result = value_retain(terms[FUSED_MAX_ARGS + count - 1]);
    for (size_t i = 0; i < calc.made_count; i++)
        value_release(calc.made[i]);
    return !calc.failed;
}
