/* backend.h: what a device must provide.
 * Every kernel takes a Launch: the same computation for `count` lanes, whose sizes, strides and addresses may all
 * differ. Shapes and dtypes were checked above this interface. Any size may be 0. Outputs come first, and overlap no
 * input unless a kernel says so. Unless it says otherwise, operands share one dtype, and halves accumulate as floats.
 * Only pointwise, copy, fourier and the factorisations see complex elements.
 * On the CPU, a lane's result may depend on its own sizes, strides and elements, and on nothing else: not on the
 * other lanes, on whether an operand is shared or packed, on alignment, or on the number of threads.
 * A Backend belongs to one thread at a time. */
#pragma once

#include "base/error.h"
#include "runtime/backend/combine.h"
#include "runtime/backend/pointwise.h"

typedef int Device; /* DEVICE_CPU, or the index of a CUDA device. */
enum { DEVICE_CPU = -1 };

/* Something computed from read-only data and kept as long as it is, such as packed weights. */
typedef struct Derived {
    struct Derived *next;
    void (*destroy)(struct Derived *derived); /* Also tells one kind from another. */
} Derived;

/* Threads share the list, which only grows. */
static inline Derived *derived_first(Derived *const *list)
{
    return __atomic_load_n(list, __ATOMIC_ACQUIRE);
}

static inline void derived_add(Derived **list, Derived *derived)
{
    do {
        derived->next = derived_first(list);
    } while (!__atomic_compare_exchange_n(list, &derived->next, derived, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED));
}

/* The tables are in host memory, and last only for the call. The elements are on the device. */
typedef struct {
    DType dtype;
    int rank;
    char *data;           /* Lane i's first element is at data + i * step, */
    int64_t step;         /* in bytes, and 0 when all lanes share it, */
    char *const *lanes;   /* or, if this is not NULL, at lanes[i]. */
    const int64_t *shape; /* Sizes, then strides in elements. */
    int shape_step;       /* From one lane's shape to the next; 0 when they are all the same. */
    Derived **derived;    /* Not NULL if all lanes share these elements and they never change. */
    /* If not NULL, a table on the accelerator whose items lie as far apart as `lanes`, so that those need no upload. */
    const size_t *resident_starts;
} Operand;

/* Why one lane failed. The kernel carries on, touching nothing out of bounds; that lane's output may be anything. */
typedef struct {
    enum { FAULT_NONE, FAULT_INDEX, FAULT_ZERO_DIVISION } kind;
    int which;           /* Of the index operands, from 0. */
    int64_t index, size; /* The index, and the size of its dimension. */
} Fault;

typedef struct {
    int count;
    int operand_count;
    const Operand *operands;
    Fault *faults; /* One per lane, cleared, in host memory. If it is NULL, see Backend.has_faulted. */
    /* Only for a back end that takes epilogues, and its products, convolutions and attention in floats other than
     * float64. A program to run on the result, which is its operand 0 and its operand 1. Its others are the launch's
     * last `epilogue_operands`, which have the result's sizes. */
    const PointwiseProgram *epilogue;
    int epilogue_operands;
} Launch;

static inline int launch_own_operands(const Launch *launch)
{
    return launch->operand_count - launch->epilogue_operands;
}

static inline char *operand_data(const Operand *operand, int lane)
{
    return operand->lanes ? operand->lanes[lane] : operand->data + lane * operand->step;
}

static inline const int64_t *operand_sizes(const Operand *operand, int lane)
{
    return operand->shape + (int64_t)lane * operand->shape_step;
}

static inline const int64_t *operand_strides(const Operand *operand, int lane)
{
    return operand_sizes(operand, lane) + operand->rank;
}

/* The same operand without its lanes before this one. */
static inline Operand operand_from_lane(Operand operand, int lane)
{
    operand.shape = operand_sizes(&operand, lane);
    if (operand.resident_starts) operand.resident_starts += lane;
    if (operand.lanes)
        operand.lanes += lane;
    else
        operand.data += lane * operand.step;
    return operand;
}

typedef enum { RANDOM_UNIFORM, RANDOM_NORMAL, RANDOM_BITS } Distribution;

/* Of a row that is all minus infinity, SAFE gives zeros and the others NaN. */
typedef enum { SOFTMAX_PLAIN, SOFTMAX_LOG, SOFTMAX_SAFE } SoftmaxKind;

typedef struct {
    double scale;
    bool causal;  /* Row i sees keys 0 to i. */
    bool is_safe; /* As SOFTMAX_SAFE. It must be, without an epilogue. */
} Scoring;

typedef struct {
    bool upper, unit_diagonal;
} Triangle;

/* The operands of each, after any batch dimensions. All but the first take float64, the last three at most 1 in size.
 */
typedef enum {
    DECOMPOSE_SWAPS,           /* order [n], pivots [n] (int64): the row that each holds after the swaps of `lu`. */
    DECOMPOSE_QR,              /* Q [m, k], R [k, n], in [m, n]: with LAPACK's signs, and k >= min(m, n). */
    DECOMPOSE_SYMMETRIC,       /* vectors [n, n], values [n], in [n, n]: the eigenvectors are rows, in any order. */
    DECOMPOSE_ROWS,            /* out [m, n], in [m, n]: pairs of rows are rotated until all are orthogonal. */
    DECOMPOSE_ROWS_WITH_BASIS, /* The same, but the last m columns only turn with the others. */
} Decomposition;

enum { CONVOLUTION_RANK = 3 };

typedef struct {
    int64_t stride[CONVOLUTION_RANK], padding[CONVOLUTION_RANK], dilation[CONVOLUTION_RANK];
} Convolution;

/* The exponent is negative in the first two, and positive in the others. */
typedef enum { FOURIER_FORWARD, FOURIER_OF_REALS, FOURIER_INVERSE, FOURIER_TO_REALS } FourierKind;

typedef struct {
    FourierKind kind;
    int norm; /* The result is divided by the length to half this power: 0, 1 or 2. */
} Fourier;

typedef struct Circuit Circuit;

typedef struct Backend Backend;
struct Backend {
    Device device;
    const char *kernels;  /* Which set is in use: "avx512". */
    bool takes_epilogues; /* See Launch. */
    size_t memory_bytes;  /* Of an accelerator: all that it has. */
    size_t spare_limit;   /* If not 0, it frees what it has kept for reuse rather than hold more than this in all. */
    /* An accelerator sets this, some time after a lane has failed in a launch without `faults` and at the latest in
     * `wait`. Downloads then fail until its owner has cleared it. */
    bool has_faulted;
    void (*destroy)(Backend *self);

    /* Aligned to 64 bytes and not cleared. Not NULL for 0 bytes. `release` is told the same size. */
    void *(*allocate)(Backend *self, size_t bytes, Error *err);
    void (*release)(Backend *self, void *memory, size_t bytes);
    void (*trim)(Backend *self); /* Optional. Frees what `release` has kept for reuse. */
    bool (*upload)(Backend *self, void *device, const void *host, size_t bytes, Error *err);
    bool (*download)(Backend *self, void *host, const void *device, size_t bytes, Error *err);
    bool (*wait)(Backend *self, Error *err); /* Of an accelerator: until its kernels have finished. */
    /* Of an accelerator: until the host program's own work has finished, on the default stream or on all of them.
     * Any thread may call this one at any time. */
    bool (*wait_for_host)(Backend *self, bool all_streams, Error *err);

    /* out, inputs...: equal sizes and any dtypes. An input may be exactly the output. */
    bool (*pointwise)(Backend *self, const Launch *launch, const PointwiseProgram *program, Error *err);
    /* Optional. The same, with one more output as the last operand, for step `other`. Nothing is complex or can fault.
     */
    bool (*pointwise_pair)(Backend *self, const Launch *launch, const PointwiseProgram *program, int other, Error *err);
    /* out, in: equal sizes and any two dtypes. On an accelerator, the strides of `in` may be negative. */
    bool (*copy)(Backend *self, const Launch *launch, Error *err);
    /* Optional. out [b..., rest...], pieces [b..., rest...]: at each position of the first `rank` dimensions, the
     * pieces' elements one after another, in row-major order. Not complex. */
    bool (*join)(Backend *self, const Launch *launch, int rank, Error *err);
    /* out [n], int64: 0, 1, 2, ... */
    bool (*iota)(Backend *self, const Launch *launch, Error *err);
    /* out (contiguous), key [3] (int64: seed, example index, draw number). Element i is a function of the key and i.
     * UNIFORM is in [0, 1) and NORMAL is standard, in any float dtype; BITS is an int64 in [0, 2^63). */
    bool (*random)(Backend *self, const Launch *launch, Distribution distribution, Error *err);

    /* out [kept...], in [kept..., reduced...]: SUM, PRODUCT, or, over at least one element, MAX or MIN. */
    bool (*reduce)(Backend *self, const Launch *launch, Combine combine, Error *err);
    /* values [kept...], indices [kept...] (int64), in [kept..., n]: MAX or MIN, with n > 0. */
    bool (*reduce_index)(Backend *self, const Launch *launch, Combine combine, Error *err);
    /* Optional. values [kept...], perhaps indices, then inputs [kept..., n] with n > 0: either of those two, of the
     * float32 or float64 that `program` gives. Its operand 1 is the first input, and it cannot fault.
     * A back end may decline, with an error. */
    bool (*reduce_fused)(Backend *self, const Launch *launch, const PointwiseProgram *program, Combine combine,
                         bool with_indices, Error *err);
    /* out, in [..., n]: running SUM, PRODUCT or LOGSUMEXP.
     * values, indices (int64), in: running MAX or MIN, where ties go to the later index, as in PyTorch. */
    bool (*scan)(Backend *self, const Launch *launch, Combine combine, Error *err);
    /* values [..., k], indices [..., k] (int64), in [..., n]: the first k of a stable sort. NaN is greatest. */
    bool (*sort)(Backend *self, const Launch *launch, bool descending, Error *err);
    /* out [found, rank] (int64), in (bool): the coordinates of its true elements, in row-major order. */
    bool (*nonzero)(Backend *self, const Launch *launch, Error *err);

    /* out [s...], source [s..., n1, ..., nk], k indices [s...] (int64): out[p] = source[p, i1[p], ..., ik[p]].
     * With `wrap`, a negative index counts from the end. Any other index out of range is a fault. */
    bool (*gather)(Backend *self, const Launch *launch, bool wrap, Error *err);
    /* target [s..., n1, ..., nk], values [s...], k indices [s...]: combines values[p] into target[p, i1[p], ...],
     * in row-major order of p. Not LOGSUMEXP. */
    bool (*scatter)(Backend *self, const Launch *launch, Combine combine, bool wrap, Error *err);
    /* Only the CPU has these three.
     * out [s...], source [s..., n], indices [s..., t] (int64), weights [s..., t], in float32 or float64 and with t > 0:
     * out[p] = the sum of weights[p, t] * source[p, indices[p, t]]. An index out of range reads a zero if `pads`, and
     * is otherwise a fault. */
    bool (*mix)(Backend *self, const Launch *launch, bool pads, Error *err);
    /* out [n, c, p], images [n, c, h, w], ys [n, p], xs [n, p], in float32 or float64: bilinear interpolation at those
     * pixels, with zeros outside. Last dimensions are contiguous. Both sides are from 2 to 2^24, and an image's rows
     * lie within 2^31 elements. */
    bool (*sample)(Backend *self, const Launch *launch, Error *err);
    /* out [..., m] (int64), ordered [..., n], values [..., m]: where each value belongs, after its equals if `right`.
     */
    bool (*search)(Backend *self, const Launch *launch, bool right, Error *err);

    /* out [b..., m, n], left [b..., m, k], right [b..., k, n], and optionally bias [b..., m, n]. Not bool. */
    bool (*matmul)(Backend *self, const Launch *launch, Error *err);
    /* The same in floats other than float64, with `left` and `right` rounded to 8 bits: see int8_block.h. `right` is
     * one matrix for all of a lane's batch dimensions. */
    bool (*matmul_int8)(Backend *self, const Launch *launch, Error *err);
    /* Optional. Several launches of either, which read a right operand that they have in common only once. */
    bool (*matmul_together)(Backend *self, const Launch *launches, int count, bool is_quantized, Error *err);
    /* out [n, g, f, positions...], in [n, g, c, sizes...], weight [n, g, f, c, taps...], and optionally bias [n, g, f]:
     * for n images of g groups, with zeros as padding. Not bool. The weight and the bias have a stride of 0 along n,
     * and otherwise the weight is contiguous and the bias evenly spaced, as are the positions of `out`. */
    bool (*convolve)(Backend *self, const Launch *launch, const Convolution *window, Error *err);
    /* out, in [..., n]: floats. */
    bool (*softmax)(Backend *self, const Launch *launch, SoftmaxKind kind, Error *err);
    /* out, in [..., n], then weight [n] and bias [n], each of rank 0 if absent: floats.
     * Layer normalisation, or RMS normalisation if not `centre`. */
    bool (*normalize)(Backend *self, const Launch *launch, bool centre, double epsilon, Error *err);
    /* out [b..., l, e], query [b..., l, d], key [b..., s, d], value [b..., s, e], and optionally bias [b..., l, s]:
     * softmax(query key^T * scale + bias) value, in floats.
     * With an epilogue, in float32, that program is run on the products in place of the scale and the bias, and may
     * have no steps. The result is then that of `matmul`, `softmax` and `matmul`, and on the CPU to the bit. A back end
     * may decline that, with an error. */
    bool (*attention)(Backend *self, const Launch *launch, Scoring scoring, Error *err);

    /* out, in [..., n]: discrete Fourier transforms of complex rows, where fourier_is_direct(n). One side of the other
     * two kinds is real, and the complex side is then cut to n / 2 + 1. */
    bool (*fourier)(Backend *self, const Launch *launch, Fourier transform, Error *err);

    /* These three work in place, on float32, float64 or complex matrices whose rows are contiguous.
     * matrix [b..., n, n], pivots [b..., n] (int64): LU with partial pivoting; row i was swapped with row pivots[i]. */
    bool (*lu)(Backend *self, const Launch *launch, Error *err);
    /* matrix [b..., n, n]: its lower triangle becomes L. If it is not positive definite, L's diagonal holds a NaN. */
    bool (*cholesky)(Backend *self, const Launch *launch, Error *err);
    /* right [b..., n, k], matrix [b..., n, n]: right becomes the X of matrix X = right. */
    bool (*solve_triangular)(Backend *self, const Launch *launch, Triangle triangle, Error *err);
    /* Only the CPU has it. The results are contiguous. */
    bool (*decompose)(Backend *self, const Launch *launch, Decomposition kind, Error *err);

    /* `cells` has a Cell for each of the circuit's inputs, for each of `count` lanes, in host memory.
     * Takes every lane through turns until one is void, and leaves it at the start of that turn.
     * Only the CPU has GATE_HOST. */
    bool (*iterate)(Backend *self, const Circuit *circuit, void *cells, int count, Error *err);
};
