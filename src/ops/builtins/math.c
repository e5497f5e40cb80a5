/* The math module. As in TorchScript, an argument outside a function's domain gives NaN or an infinity. */
#include <math.h>

#include "base/memory.h"
#include "ops/builtins/builtin.h"

static double to_degrees(double x)
{
    return x * (180 / M_PI);
}

static double to_radians(double x)
{
    return x * (M_PI / 180);
}

/* Plain lgamma writes a global. */
static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

static double log_base(double x, double base)
{
    return log(x) / log(base);
}

/* The name in the module, and the function. */
// clang-format off
#define ONE_ARGUMENT(X) \
    X(acos, acos) X(acosh, acosh) X(asin, asin) X(asinh, asinh) X(atan, atan) X(atanh, atanh) X(cbrt, cbrt) \
    X(cos, cos) X(cosh, cosh) X(degrees, to_degrees) X(erf, erf) X(erfc, erfc) X(exp, exp) X(exp2, exp2) \
    X(expm1, expm1) X(fabs, fabs) X(gamma, tgamma) X(lgamma, log_gamma) X(log, log) X(log10, log10) \
    X(log1p, log1p) X(log2, log2) X(radians, to_radians) X(sin, sin) X(sinh, sinh) X(sqrt, sqrt) X(tan, tan) \
    X(tanh, tanh)
#define TWO_ARGUMENTS(X) \
    X(atan2, atan2) X(copysign, copysign) X(fmod, fmod) X(hypot, hypot) X(log, log_base) X(nextafter, nextafter) \
    X(remainder, remainder)

#define AS_VARIANT(name, function) MATH_##function,
#define AS_POINTER(name, function) function,
#define GATE_OF(which) (which == MATH_sqrt ? AS_GATE(POINTWISE_sqrt) : which == MATH_fabs ? AS_GATE(POINTWISE_abs) : 0)
#define AS_UNARY_OP(name, function) \
    {"math." #name "(x: Scalar) -> float", .builtin = unary, .flags = OP_TOTAL, .variant = MATH_##function, \
     .gate = GATE_OF(MATH_##function)},
#define AS_BINARY_OP(name, function) \
    {"math." #name "(x: Scalar, y: Scalar) -> float", .builtin = binary, .flags = OP_TOTAL, .variant = MATH_##function},
// clang-format on

enum { ONE_ARGUMENT(AS_VARIANT) };
enum { TWO_ARGUMENTS(AS_VARIANT) };

static bool unary(Call *call, Value *result, Error *err UNUSED)
{
    static double (*const functions[])(double) = {ONE_ARGUMENT(AS_POINTER)};
    return give(result, value_float(functions[call->op->variant](value_number(call->args[0]))));
}

static bool binary(Call *call, Value *result, Error *err UNUSED)
{
    static double (*const functions[])(double, double) = {TWO_ARGUMENTS(AS_POINTER)};
    double x = value_number(call->args[0]), y = value_number(call->args[1]);
    return give(result, value_float(functions[call->op->variant](x, y)));
}

enum { ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO };

static bool to_integer(Call *call, Value *result, Error *err)
{
    static double (*const functions[])(double) = {[ROUND_DOWN] = floor, [ROUND_UP] = ceil, [ROUND_TO_ZERO] = trunc};
    Value x = call->args[0];
    if (x.kind != VALUE_FLOAT) return give(result, value_int(x.i));
    return float_to_int(functions[call->op->variant](x.f), result, err);
}

enum { IS_NAN, IS_INFINITE, IS_FINITE };

static bool classify(Call *call, Value *result, Error *err UNUSED)
{
    double x = value_number(call->args[0]);
    int class = IS_FINITE;
    if (!isfinite(x)) class = isnan(x) ? IS_NAN : IS_INFINITE;
    return give(result, value_bool(class == call->op->variant));
}

static bool is_close(Call *call, Value *result, Error *err)
{
    double a = value_number(call->args[0]), b = value_number(call->args[1]);
    double relative = value_number(call->args[2]), absolute = value_number(call->args[3]);
    if (relative < 0 || absolute < 0) return error_set(err, "math.isclose: tolerances cannot be negative");
    if (a == b || isinf(a) || isinf(b)) return give(result, value_bool(a == b));
    return give(result, value_bool(fabs(a - b) <= fmax(relative * fmax(fabs(a), fabs(b)), absolute)));
}

static bool split_fraction(Call *call, Value *result, Error *err)
{
    double whole, fraction = modf(value_number(call->args[0]), &whole);
    Value parts[] = {value_float(fraction), value_float(whole)};
    return container_of(call->ctx, VALUE_TUPLE, parts, 2, result, err);
}

static bool split_exponent(Call *call, Value *result, Error *err)
{
    int exponent = 0;
    double mantissa = frexp(value_number(call->args[0]), &exponent);
    Value parts[] = {value_float(mantissa), value_int(exponent)};
    return container_of(call->ctx, VALUE_TUPLE, parts, 2, result, err);
}

static bool join_exponent(Call *call, Value *result, Error *err UNUSED)
{
    int exponent = (int)min_i64(max_i64(call->args[1].i, INT32_MIN), INT32_MAX);
    return give(result, value_float(ldexp(value_number(call->args[0]), exponent)));
}

static bool factorial(Call *call, Value *result, Error *err)
{
    if (call->args[0].i < 0) return error_set(err, "math.factorial is not defined for negative values");
    uint64_t product = 1;
    for (int64_t n = 2; n <= call->args[0].i && product != 0; n++) /* It wraps to 0 at 66, and stays there. */
        product *= (uint64_t)n;
    return give(result, value_int((int64_t)product));
}

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static bool gcd(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_int((int64_t)common_divisor(magnitude(call->args[0].i), magnitude(call->args[1].i))));
}

static bool lcm(Call *call, Value *result, Error *err UNUSED)
{
    uint64_t a = magnitude(call->args[0].i), b = magnitude(call->args[1].i), divisor = common_divisor(a, b);
    return give(result, value_int(divisor == 0 ? 0 : (int64_t)(a / divisor * b)));
}

static bool integer_root(Call *call, Value *result, Error *err)
{
    if (call->args[0].i < 0) return error_set(err, "math.isqrt is not defined for negative values");
    uint64_t square = call->args[0].i, root = (uint64_t)sqrt((double)square) + 1;
    while (root * root > square)
        root--;
    return give(result, value_int((int64_t)root));
}

static bool combinations(Call *call, Value *result, Error *err)
{
    int64_t n = call->args[0].i, k = call->args[1].i;
    if (n < 0 || k < 0) return error_set(err, "math.comb is not defined for negative values");
    __int128 count = k <= n;
    for (int64_t i = 0; i < min_i64(k, n - k); i++) {
        count = count * (n - i) / (i + 1);
        if (count > INT64_MAX) return error_set(err, "math.comb: the result does not fit a 64-bit int");
    }
    return give(result, value_int((int64_t)count));
}

static const Op ops[] = {
    {"math.floor(x: Scalar) -> int", .builtin = to_integer, .variant = ROUND_DOWN},
    {"math.ceil(x: Scalar) -> int", .builtin = to_integer, .variant = ROUND_UP},
    {"math.trunc(x: Scalar) -> int", .builtin = to_integer, .variant = ROUND_TO_ZERO},
    {"math.isnan(x: Scalar) -> bool", .builtin = classify, .flags = OP_TOTAL, .variant = IS_NAN},
    {"math.isinf(x: Scalar) -> bool", .builtin = classify, .flags = OP_TOTAL, .variant = IS_INFINITE},
    {"math.isfinite(x: Scalar) -> bool", .builtin = classify, .flags = OP_TOTAL, .variant = IS_FINITE},
    {"math.isclose(a: Scalar, b: Scalar, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool", .builtin = is_close},
    {"math.modf(x: Scalar) -> Tuple[float, float]", .builtin = split_fraction, .flags = OP_TOTAL},
    {"math.frexp(x: Scalar) -> Tuple[float, int]", .builtin = split_exponent, .flags = OP_TOTAL},
    {"math.ldexp(x: Scalar, i: int) -> float", .builtin = join_exponent, .flags = OP_TOTAL},
    {"math.factorial(n: int) -> int", .builtin = factorial},
    {"math.gcd(a: int, b: int) -> int", .builtin = gcd, .flags = OP_TOTAL},
    {"math.lcm(a: int, b: int) -> int", .builtin = lcm, .flags = OP_TOTAL},
    {"math.isqrt(n: int) -> int", .builtin = integer_root},
    {"math.comb(n: int, k: int) -> int", .builtin = combinations},
    ONE_ARGUMENT(AS_UNARY_OP) TWO_ARGUMENTS(AS_BINARY_OP)};
OP_FAMILY(builtin_math, ops);
