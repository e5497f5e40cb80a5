/* One instruction set's kernels. Integer formulas and conversions are exact, so the compiler may vectorise them. */
#include "cpu/combine.h"
#include "cpu/kernels/half_products.h"
#include "cpu/kernels/moves.h"
#include "runtime/backend/formulas.h"

#define POINTWISE(name, arity, rule, real, integer)                                                                    \
    static void integer_##name(void *out, const FormulaInput inputs[3], int64_t count)                                 \
    {                                                                                                                  \
        const int64_t *first = inputs[0].data, *second = inputs[1].data, *third = inputs[2].data;                      \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            __attribute__((unused)) int64_t a = first[i], b = arity > 1 ? second[i] : 0, c = arity > 2 ? third[i] : 0; \
            ((int64_t *)out)[i] = integer;                                                                             \
        }                                                                                                              \
    }
#include "runtime/backend/pointwise.def"

#define CONVERSION(to, To, from, From, value)                                                        \
    static void convert_##from##_to_##to(void *restrict out, const void *restrict in, int64_t count) \
    {                                                                                                \
        for (int64_t i = 0; i < count; i++) {                                                        \
            From a = ((const From *)in)[i];                                                          \
            ((To *)out)[i] = (To)(value);                                                            \
        }                                                                                            \
    }
#include "cpu/kernels/conversions.def"

static void draw(uint64_t *restrict low, uint64_t *restrict high, RandomStream stream, int64_t first, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        PhiloxBlock block = random_block(stream, first + i);
        low[i] = philox_half(block, 0);
        high[i] = philox_half(block, 1);
    }
}

SPECIALISED int64_t fold_integers_by(int64_t folded, const int64_t *values, int64_t count, Combine combine)
{
    for (int64_t i = 0; i < count; i++)
        folded = combine_integers(combine, folded, values[i]);
    return folded;
}

static int64_t fold_integers(int64_t folded, const int64_t *values, int64_t count, Combine combine)
{
    if (combine == COMBINE_SUM) return fold_integers_by(folded, values, count, COMBINE_SUM);
    if (combine == COMBINE_MAX) return fold_integers_by(folded, values, count, COMBINE_MAX);
    if (combine == COMBINE_MIN) return fold_integers_by(folded, values, count, COMBINE_MIN);
    return fold_integers_by(folded, values, count, COMBINE_PRODUCT);
}

extern const RealKernels JOIN(cpu_float32_, KERNEL_SET), JOIN(cpu_float64_, KERNEL_SET);

const KernelSet JOIN(cpu_kernels_, KERNEL_SET) = {
    .name = QUOTE(KERNEL_SET),
    .is_x86 = VECTOR_BYTES > 16,
    .float32 = &JOIN(cpu_float32_, KERNEL_SET),
    .float64 = &JOIN(cpu_float64_, KERNEL_SET),
    .move = move,
    .fold_integers = fold_integers,
    .widen_row = widen_row,
    .multiply_halves = multiply_halves,
    .dots_may_underflow = dots_may_underflow,
    .draw = draw,
#define POINTWISE(name, arity, rule, real, integer) .integer_formulas[POINTWISE_##name] = integer_##name,
#include "runtime/backend/pointwise.def"
#define CONVERSION(to, To, from, From, value) .conversions[DTYPE_##to][DTYPE_##from] = convert_##from##_to_##to,
#include "cpu/kernels/conversions.def"
};
