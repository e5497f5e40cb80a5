/* Complex numbers outside tensors. As with floats, arithmetic follows IEEE 754 rather than raise. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "batch/rules/primitive.h"
#include "ops/builtins/compare.h"

enum { MAX_MULTIPLIED_POWER = 100 }; /* Python's. */

static double complex argument(const Call *call, int index)
{
    return __builtin_complex(complex_part_of(call->args[index], false), complex_part_of(call->args[index], true));
}

static bool give_complex(Value *result, double complex number, Error *err)
{
    return complex_new(creal(number), cimag(number), result, err);
}

static bool make(Call *call, Value *result, Error *err)
{
    double complex real = argument(call, 0), imaginary = argument(call, 1);
    /* A part that is absent is not added, since that would lose the sign of a zero. */
    double first = call->args[1].kind == VALUE_COMPLEX ? creal(real) - cimag(imaginary) : creal(real);
    double second = call->args[0].kind == VALUE_COMPLEX ? creal(imaginary) + cimag(real) : creal(imaginary);
    return complex_new(first, second, result, err);
}

static bool add(Call *call, Value *result, Error *err)
{
    return give_complex(result, argument(call, 0) + argument(call, 1), err);
}

static bool subtract(Call *call, Value *result, Error *err)
{
    return give_complex(result, argument(call, 0) - argument(call, 1), err);
}

static bool multiply(Call *call, Value *result, Error *err)
{
    return give_complex(result, argument(call, 0) * argument(call, 1), err);
}

static bool true_divide(Call *call, Value *result, Error *err)
{
    return give_complex(result, argument(call, 0) / argument(call, 1), err);
}

/* Small whole exponents are multiplied out, so that 1j ** 2 is exactly -1. */
static bool power(Call *call, Value *result, Error *err)
{
    double complex base = argument(call, 0), exponent = argument(call, 1), product = 1;
    double degree = fabs(creal(exponent));
    if (base == 0 && (creal(exponent) < 0 || cimag(exponent) != 0))
        return error_set(err, "zero cannot be raised to a negative or complex power");
    if (cimag(exponent) != 0 || degree != floor(degree) || degree > MAX_MULTIPLIED_POWER)
        return give_complex(result, cpow(base, exponent), err);
    for (int bits = (int)degree; bits > 0; bits >>= 1) {
        if (bits & 1) product *= base;
        base *= base;
    }
    return give_complex(result, creal(exponent) < 0 ? 1 / product : product, err);
}

static bool negate(Call *call, Value *result, Error *err)
{
    return give_complex(result, -argument(call, 0), err);
}

static bool positive(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_retain(call->args[0]));
}

static bool absolute(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_float(cabs(argument(call, 0))));
}

static bool conjugate(Call *call, Value *result, Error *err)
{
    if (call->args[0].kind != VALUE_COMPLEX) return give(result, call->args[0]);
    return give_complex(result, conj(argument(call, 0)), err);
}

static bool part(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_float(complex_part_of(call->args[0], call->op->variant)));
}

static bool equality(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_bool(complex_equal(call->args[0], call->args[1]) == (call->op->variant == ORDER_EQUAL)));
}

static bool truth(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_bool(is_truthy(call->args[0])));
}

// clang-format off
#define BINARY(name, function, ...) \
    {name "(a: complex, b: complex) -> complex", .builtin = function, __VA_ARGS__}, \
    {name "(a: complex, b: Scalar) -> complex", .builtin = function, __VA_ARGS__}, \
    {name "(a: Scalar, b: complex) -> complex", .builtin = function, __VA_ARGS__}, \
    {name "(a: complex, b: float) -> complex", .builtin = function, __VA_ARGS__}, \
    {name "(a: float, b: complex) -> complex", .builtin = function, __VA_ARGS__}
// clang-format on

static const Op ops[] = {
    {"builtins.complex(real: Scalar = 0, imag: Scalar = 0) -> complex", .builtin = make, .flags = OP_TOTAL},
    BINARY("operator.add", add, .flags = OP_TOTAL, .id = ID_ADD),
    BINARY("operator.sub", subtract, .flags = OP_TOTAL),
    BINARY("operator.mul", multiply, .flags = OP_TOTAL, .id = ID_MUL),
    BINARY("operator.truediv", true_divide, .flags = OP_TOTAL),
    BINARY("operator.pow", power, .flags = 0),
    BINARY("builtins.pow", power, .flags = 0),
    {"operator.neg(a: complex) -> complex", .builtin = negate, .flags = OP_TOTAL},
    {"operator.pos(a: complex) -> complex", .builtin = positive, .flags = OP_TOTAL},
    {"builtins.abs(a: complex) -> float", .builtin = absolute, .flags = OP_TOTAL},
    {"builtins.bool(x: complex) -> bool", .builtin = truth, .flags = OP_TOTAL},
    {"complex.conjugate(self: complex) -> complex", .builtin = conjugate, .flags = OP_TOTAL},
    {"complex.conjugate(self: Scalar) -> Scalar", .builtin = conjugate, .flags = OP_TOTAL},
    {"complex.real.getter(self: Scalar) -> float", .builtin = part, .flags = OP_TOTAL, .variant = false},
    {"complex.imag.getter(self: Scalar) -> float", .builtin = part, .flags = OP_TOTAL, .variant = true},
};
OP_FAMILY(complex_numbers, ops);

static bool has_name(const Op *op, const char *name)
{
    return op_name_length(op) == strlen(name) && memcmp(op->schema, name, strlen(name)) == 0;
}

/* A builtin that takes values of any type knows complex ones. One for real numbers gives way to its namesake above. */
bool builtin_on_complex(Call *call, Value *result, Error *err)
{
    const Op *op = call->op;
    size_t length = op_name_length(op);
    for (const Op *own = ops; own < ops + COUNT_OF(ops); own++) {
        if (strncmp(own->schema, op->schema, length + 1) != 0) continue;
        if (!strstr(op->schema, "-> float") || strstr(own->schema, "-> float")) return own->builtin(call, result, err);
        return error_set(err, "this is typed as a float, but the Scalar in it is complex; pass that through complex()");
    }
    bool is_generic = (op->flags & OP_STRUCTURAL) || strstr(op->schema, ": Any") || strstr(op->schema, ": T") ||
                      strstr(op->schema, ": K");
    if (is_generic) return op->builtin(call, result, err);
    if (has_name(op, "operator.eq") || has_name(op, "operator.ne")) return equality(call, result, err);
    return error_set(err, "%.*s does not take a complex number", (int)length, op->schema);
}
