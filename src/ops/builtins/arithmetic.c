/* Arithmetic as in TorchScript: ints wrap at 64 bits, and floats follow IEEE 754 rather than raise.
 * Each function goes by the kinds of its values, so it serves every overload, Scalar included. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "batch/rules/over_lanes.h"
#include "ops/builtins/builtin.h"
#include "runtime/backend/circuit.h"

static bool both_integers(const Value *args)
{
    return args[0].kind != VALUE_FLOAT && args[1].kind != VALUE_FLOAT;
}

static bool give_wrapped(Value *result, uint64_t bits)
{
    return give(result, value_int((int64_t)bits));
}

static bool add(Call *call, Value *result, Error *err UNUSED)
{
    const Value *args = call->args;
    if (both_integers(args)) return give_wrapped(result, (uint64_t)args[0].i + (uint64_t)args[1].i);
    return give(result, value_float(value_number(args[0]) + value_number(args[1])));
}

static bool subtract(Call *call, Value *result, Error *err UNUSED)
{
    const Value *args = call->args;
    if (both_integers(args)) return give_wrapped(result, (uint64_t)args[0].i - (uint64_t)args[1].i);
    return give(result, value_float(value_number(args[0]) - value_number(args[1])));
}

static bool multiply(Call *call, Value *result, Error *err UNUSED)
{
    const Value *args = call->args;
    if (both_integers(args)) return give_wrapped(result, (uint64_t)args[0].i * (uint64_t)args[1].i);
    return give(result, value_float(value_number(args[0]) * value_number(args[1])));
}

static bool true_divide(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_float(value_number(call->args[0]) / value_number(call->args[1])));
}

static bool floor_divide(Call *call, Value *result, Error *err)
{
    const Value *args = call->args;
    if (!both_integers(args)) return give(result, value_float(floor(value_number(args[0]) / value_number(args[1]))));
    int64_t a = args[0].i, b = args[1].i;
    if (b == 0) return error_set(err, "integer division by zero");
    if (b == -1) return give_wrapped(result, -(uint64_t)a); /* The hardware traps on the least int. */
    bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    return give(result, value_int(a / b - rounded_up));
}

static double float_modulo(double a, double b)
{
    double rest = fmod(a, b);
    if (rest == 0) return copysign(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

static bool modulo(Call *call, Value *result, Error *err)
{
    const Value *args = call->args;
    if (!both_integers(args)) {
        return give(result, value_float(float_modulo(value_number(args[0]), value_number(args[1]))));
    }
    int64_t a = args[0].i, b = args[1].i;
    if (b == 0) return error_set(err, "integer modulo by zero");
    int64_t rest = b == -1 ? 0 : a % b;
    return give(result, value_int(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest));
}

static bool divide_and_modulo(Call *call, Value *result, Error *err)
{
    Value parts[2];
    if (value_number(call->args[1]) == 0) return error_set(err, "divmod: division by zero");
    if (!floor_divide(call, &parts[0], err) || !modulo(call, &parts[1], err)) return false;
    if (!both_integers(call->args)) {
        /* The quotient must agree with the remainder, which a rounded a / b need not. */
        parts[0].f = round((value_number(call->args[0]) - parts[1].f) / value_number(call->args[1]));
    }
    return container_of(call->ctx, VALUE_TUPLE, parts, 2, result, err);
}

static bool power(Call *call, Value *result, Error *err)
{
    double base = value_number(call->args[0]), exponent = value_number(call->args[1]);
    if (base == 0 && exponent < 0) return error_set(err, "zero cannot be raised to a negative power");
    return give(result, value_float(pow(base, exponent)));
}

static bool power_modulo(Call *call, Value *result, Error *err)
{
    int64_t exponent = call->args[1].i, modulus = call->args[2].i;
    if (modulus == 0) return error_set(err, "pow: the modulus cannot be zero");
    if (exponent < 0) return error_set(err, "pow: the exponent cannot be negative when a modulus is given");
    __int128 base = call->args[0].i, product = 1;
    for (; exponent > 0; exponent >>= 1) {
        if (exponent & 1) product = product * base % modulus;
        base = base * base % modulus;
    }
    return give(result, value_int((int64_t)((product % modulus + modulus) % modulus)));
}

static bool negate(Call *call, Value *result, Error *err UNUSED)
{
    Value a = call->args[0];
    return a.kind == VALUE_FLOAT ? give(result, value_float(-a.f)) : give_wrapped(result, -(uint64_t)a.i);
}

static bool positive(Call *call, Value *result, Error *err UNUSED)
{
    Value a = call->args[0];
    return give(result, a.kind == VALUE_FLOAT ? a : value_int(a.i));
}

static bool absolute(Call *call, Value *result, Error *err)
{
    Value a = call->args[0];
    bool is_negative = a.kind == VALUE_FLOAT ? signbit(a.f) != 0 : a.i < 0;
    return is_negative ? negate(call, result, err) : positive(call, result, err);
}

static bool round_to_even(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_float(nearbyint(value_number(call->args[0]))));
}

/* Goes through decimal text, which rounds the exact value: 2.675 is a little less, and gives 2.67. */
static bool round_to_digits(Call *call, Value *result, Error *err UNUSED)
{
    enum { MAX_DIGITS = 330 }; /* No double has a significant digit farther from the point. */
    double number = value_number(call->args[0]);
    int64_t digits = call->args[1].i;
    if (digits > MAX_DIGITS || !isfinite(number)) return give(result, value_float(number));
    if (digits < 0) {
        double unit = pow(10, -(double)digits);
        return give(result, value_float(copysign(isinf(unit) ? 0 : number - remainder(number, unit), number)));
    }
    char text[2 * MAX_DIGITS];
    snprintf(text, sizeof text, "%.*f", (int)digits, number);
    return give(result, value_float(strtod(text, NULL)));
}

enum { BIT_AND, BIT_OR, BIT_XOR, SHIFT_LEFT, SHIFT_RIGHT };

static bool bitwise(Call *call, Value *result, Error *err UNUSED)
{
    Value a = call->args[0], b = call->args[1];
    int64_t bits = a.i ^ b.i;
    if (call->op->variant == BIT_AND) bits = a.i & b.i;
    if (call->op->variant == BIT_OR) bits = a.i | b.i;
    return give(result, a.kind == VALUE_BOOL && b.kind == VALUE_BOOL ? value_bool(bits) : value_int(bits));
}

static bool shift(Call *call, Value *result, Error *err)
{
    int64_t a = call->args[0].i, count = call->args[1].i;
    if (count < 0) return error_set(err, "negative shift count");
    if (call->op->variant == SHIFT_RIGHT) return give(result, value_int(a >> (count < 64 ? count : 63)));
    return give_wrapped(result, count < 64 ? (uint64_t)a << count : 0);
}

static bool invert(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_int(~call->args[0].i));
}

static bool logical_not(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_bool(!call->args[0].i));
}

OVER_LANES(add)
OVER_LANES(subtract)
OVER_LANES(multiply)
OVER_LANES(true_divide)
OVER_LANES(floor_divide)
OVER_LANES(modulo)
OVER_LANES(power)
OVER_LANES(bitwise)
OVER_LANES(shift)

/* Scalar comes first, so that it wins among inexact matches and `x.item() + 1` is not truncated. */
// clang-format off
#define BINARY(name, function, integer_flags, ...) \
    {name "(a: Scalar, b: Scalar) -> Scalar", ON_NUMBERS(function), .flags = integer_flags, __VA_ARGS__}, \
    {name "(a: int, b: int) -> int", ON_NUMBERS(function), .flags = integer_flags, __VA_ARGS__}, \
    {name "(a: int, b: bool) -> int", ON_NUMBERS(function), .flags = integer_flags, __VA_ARGS__}, \
    {name "(a: bool, b: int) -> int", ON_NUMBERS(function), .flags = integer_flags, __VA_ARGS__}, \
    {name "(a: bool, b: bool) -> int", ON_NUMBERS(function), .flags = integer_flags, __VA_ARGS__}, \
    {name "(a: float, b: float) -> float", ON_NUMBERS(function), .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: float, b: int) -> float", ON_NUMBERS(function), .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: int, b: float) -> float", ON_NUMBERS(function), .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: float, b: bool) -> float", ON_NUMBERS(function), .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: bool, b: float) -> float", ON_NUMBERS(function), .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: float, b: Scalar) -> float", ON_NUMBERS(function), .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: Scalar, b: float) -> float", ON_NUMBERS(function), .flags = OP_TOTAL, __VA_ARGS__}

#define UNARY(name, function, ...) \
    {name "(a: Scalar) -> Scalar", .builtin = function, .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: int) -> int", .builtin = function, .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: bool) -> int", .builtin = function, .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: float) -> float", .builtin = function, .flags = OP_TOTAL, __VA_ARGS__}

#define BITWISE(name, which) \
    {name "(a: int, b: int) -> int", ON_NUMBERS(bitwise), .flags = OP_TOTAL, .variant = which}, \
    {name "(a: int, b: bool) -> int", ON_NUMBERS(bitwise), .flags = OP_TOTAL, .variant = which}, \
    {name "(a: bool, b: int) -> int", ON_NUMBERS(bitwise), .flags = OP_TOTAL, .variant = which}, \
    {name "(a: bool, b: bool) -> bool", ON_NUMBERS(bitwise), .flags = OP_TOTAL, .variant = which}
// clang-format on

static const Op ops[] = {
    BINARY("operator.add", add, OP_TOTAL, .id = ID_ADD, .gate = AS_GATE(POINTWISE_add)),
    BINARY("operator.sub", subtract, OP_TOTAL, .gate = AS_GATE(POINTWISE_sub)),
    BINARY("operator.mul", multiply, OP_TOTAL, .id = ID_MUL, .gate = AS_GATE(POINTWISE_mul)),
    BINARY("operator.floordiv", floor_divide, 0),
    BINARY("operator.mod", modulo, 0),
    {"operator.truediv(a: Scalar, b: Scalar) -> float", ON_NUMBERS(true_divide), .flags = OP_TOTAL,
     .gate = AS_GATE(POINTWISE_true_divide)},
    {"operator.pow(a: Scalar, b: Scalar) -> float", ON_NUMBERS(power), .gate = AS_GATE(GATE_POWER)},
    UNARY("operator.neg", negate, .gate = AS_GATE(POINTWISE_neg)),
    UNARY("operator.pos", positive),
    UNARY("builtins.abs", absolute, .gate = AS_GATE(POINTWISE_abs)),
    BITWISE("operator.and_", BIT_AND),
    BITWISE("operator.or_", BIT_OR),
    BITWISE("operator.xor", BIT_XOR),
    {"operator.lshift(a: int, b: int) -> int", ON_NUMBERS(shift), .variant = SHIFT_LEFT},
    {"operator.rshift(a: int, b: int) -> int", ON_NUMBERS(shift), .variant = SHIFT_RIGHT},
    {"operator.invert(a: int) -> int", .builtin = invert, .flags = OP_TOTAL},
    {"operator.not_(a: bool) -> bool", .builtin = logical_not, .flags = OP_TOTAL, .id = ID_NOT},
    {"builtins.pow(base: Scalar, exp: Scalar) -> float", ON_NUMBERS(power), .gate = AS_GATE(GATE_POWER)},
    {"builtins.pow(base: int, exp: int, mod: int) -> int", .builtin = power_modulo},
    {"math.pow(x: Scalar, y: Scalar) -> float", ON_NUMBERS(power), .gate = AS_GATE(GATE_POWER)},
    {"builtins.divmod(a: float, b: float) -> Tuple[float, float]", .builtin = divide_and_modulo},
    {"builtins.divmod(a: int, b: int) -> Tuple[int, int]", .builtin = divide_and_modulo},
    {"builtins.round(number: Scalar) -> float", .builtin = round_to_even, .flags = OP_TOTAL},
    {"builtins.round(number: Scalar, ndigits: int) -> float", .builtin = round_to_digits, .flags = OP_TOTAL},
};
OP_FAMILY(builtin_arithmetic, ops);
