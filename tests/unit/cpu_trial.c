#include "cpu_trial.h"

#include "cpu/cpu.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTE = 0x5a, GUARD_BYTES = 64 };

static void *allocate(size_t bytes)
{
    Error err;
    void *memory = mem_alloc(1, bytes, &err);
    REQUIRE(memory, "out of memory");
    return memory;
}

static void free_buffer(TrialBuffer *buffer)
{
    mem_free(buffer->memory);
    for (Derived *derived = buffer->derived, *next; derived; derived = next) {
        next = derived->next;
        derived->destroy(derived);
    }
}

void trial_repeat(int set, int seeds, void (*body)(Trial *trial))
{
    static const char *const names[TRIAL_KERNEL_SETS] = {"portable", "avx2", "avx512"};
    Error err;
    setenv("TSI_CPU_KERNELS", names[set], 1);
    Backend *backend = cpu_backend_new(1, &err), *threaded = cpu_backend_new(2, &err);
    unsetenv("TSI_CPU_KERNELS");
    ck_assert(set > 0 || backend);
    if (!backend) return;
    ck_assert_str_eq(backend->kernels, names[set]);
    Trial *trial = allocate(sizeof *trial);
    for (int seed = 0; seed < seeds; seed++) {
        *trial = (Trial){.state = seed, .backend = backend, .threaded = threaded};
        trial->count = (int)trial_draw(trial, 1, seed % 4 == 0 ? TRIAL_MAX_LANES : 4);
        body(trial);
        for (int i = 0; i < trial->operand_count; i++)
            free_buffer(&trial->buffers[i]);
    }
    mem_free(trial);
    backend->destroy(backend);
    threaded->destroy(threaded);
}

Suite *trial_suite(const char *name, const TTest *const *tests, size_t count)
{
    Suite *suite = suite_create(name);
    TCase *cases = tcase_create(name);
    tcase_set_timeout(cases, 120);
    for (size_t i = 0; i < count; i++)
        tcase_add_loop_test(cases, tests[i], 0, TRIAL_KERNEL_SETS);
    suite_add_tcase(suite, cases);
    return suite;
}

int64_t trial_draw(Trial *trial, int64_t low, int64_t high)
{
    trial->state = trial->state * 6364136223846793005U + 1442695040888963407U;
    return low + (int64_t)((trial->state >> 33) % (uint64_t)(high - low + 1));
}

DType trial_float_dtype(Trial *trial)
{
    static const DType dtypes[] = {DTYPE_FLOAT32, DTYPE_FLOAT32, DTYPE_FLOAT32, DTYPE_FLOAT64,
                                   DTYPE_FLOAT64, DTYPE_FLOAT16, DTYPE_BFLOAT16};
    return dtypes[trial_draw(trial, 0, COUNT_OF(dtypes) - 1)];
}

DType trial_any_dtype(Trial *trial)
{
    static const DType dtypes[] = {DTYPE_INT64, DTYPE_INT32, DTYPE_INT16, DTYPE_INT8, DTYPE_UINT8, DTYPE_BOOL};
    if (trial_draw(trial, 0, 2) > 0) return trial_float_dtype(trial);
    return dtypes[trial_draw(trial, 0, COUNT_OF(dtypes) - 1)];
}

void trial_sizes(Trial *trial, const char *names, int64_t low, int64_t high)
{
    for (; *names; names++) {
        bool ragged = trial_draw(trial, 0, 3) == 0;
        int64_t size = trial_draw(trial, low, high);
        for (int lane = 0; lane < trial->count; lane++) {
            if (ragged && trial_draw(trial, 0, 1)) size = trial_draw(trial, low, high);
            trial->sizes[lane][*names - 'a'] = size;
        }
    }
}

int64_t trial_size(const Trial *trial, int lane, char name)
{
    return trial->sizes[lane][name - 'a'];
}

/* How an operand's dimensions lie in memory. */
typedef struct {
    int order[MAX_RANK]; /* Innermost first. */
    int padded, broadcast;
} Arrangement;

static Arrangement draw_arrangement(Trial *trial, Role role, int rank)
{
    Arrangement arrangement = {.padded = -1, .broadcast = -1};
    for (int d = 0; d < rank; d++)
        arrangement.order[d] = rank - 1 - d;
    if (rank == 0 || role == ROLE_DENSE_OUTPUT) return arrangement;
    if (trial_draw(trial, 0, 2) == 0) {
        int other = (int)trial_draw(trial, 0, rank - 1);
        arrangement.order[0] = arrangement.order[other];
        arrangement.order[other] = rank - 1;
    }
    if (trial_draw(trial, 0, 3) == 0) arrangement.padded = (int)trial_draw(trial, 0, rank - 1);
    if (role == ROLE_INPUT && trial_draw(trial, 0, 3) == 0) arrangement.broadcast = (int)trial_draw(trial, 0, rank - 1);
    return arrangement;
}

/* Fills in strides after the sizes, and returns how many elements they span. */
static int64_t lay_out(int64_t *shape, int rank, const Arrangement *arrangement)
{
    int64_t span = 1;
    for (int i = 0; i < rank; i++) {
        int d = arrangement->order[i];
        span += d == arrangement->padded;
        shape[rank + d] = d == arrangement->broadcast ? 0 : span;
        if (d != arrangement->broadcast) span *= max_i64(shape[d], 1);
    }
    return span;
}

static void place_lanes(Trial *trial, Operand *operand, TrialBuffer *buffer, int64_t span)
{
    int64_t step = span * (int64_t)dtype_size(operand->dtype), placement = trial_draw(trial, 0, 3);
    bool is_shared = placement < 2 && buffer->role == ROLE_INPUT && operand->shape_step == 0;
    bool is_output = buffer->role == ROLE_OUTPUT || buffer->role == ROLE_DENSE_OUTPUT;
    /* Inputs end with their allocation, so that AddressSanitizer sees a read past them. */
    buffer->bytes = GUARD_BYTES + step * (is_shared ? 1 : trial->count) + (is_output ? GUARD_BYTES : 0);
    buffer->memory = memset(allocate(buffer->bytes), GUARD_BYTE, buffer->bytes);
    if (placement == 3) {
        for (int lane = 0; lane < trial->count; lane++)
            buffer->lanes[lane] = buffer->memory + GUARD_BYTES + (trial->count - 1 - lane) * step;
        operand->lanes = buffer->lanes;
        return;
    }
    operand->data = buffer->memory + GUARD_BYTES;
    operand->step = is_shared ? 0 : step;
    if (is_shared && placement == 0) operand->derived = &buffer->derived;
}

static double draw_element(Trial *trial, DType dtype)
{
    if (dtype_is_float(dtype)) return (double)trial_draw(trial, -20000, 20000) / 9973;
    return (double)trial_draw(trial, dtype == DTYPE_BOOL || dtype == DTYPE_UINT8 ? 0 : -4, dtype == DTYPE_BOOL ? 1 : 4);
}

void trial_add(Trial *trial, Role role, DType dtype, const char *dimensions)
{
    int index = trial->operand_count++, rank = (int)strlen(dimensions);
    TrialBuffer *buffer = &trial->buffers[index];
    Operand *operand = &trial->operands[index];
    *operand = (Operand){.dtype = dtype, .rank = rank, .shape = buffer->shapes};
    buffer->role = role;
    Arrangement arrangement = draw_arrangement(trial, role, rank);
    int64_t span = 0;
    for (int lane = 0; lane < trial->count; lane++) {
        int64_t *shape = buffer->shapes + lane * 2 * rank;
        for (int d = 0; d < rank; d++) {
            shape[d] = trial_size(trial, lane, dimensions[d]);
            if (shape[d] != buffer->shapes[d]) operand->shape_step = 2 * rank;
        }
        span = max_i64(span, lay_out(shape, rank, &arrangement));
    }
    place_lanes(trial, operand, buffer, span);
    for (int lane = 0; lane < trial->count; lane++)
        for (int64_t i = trial_numel(trial, index, lane) - 1; i >= 0; i--)
            trial_set(trial, index, lane, i, draw_element(trial, dtype));
}

int64_t trial_numel(const Trial *trial, int operand, int lane)
{
    int64_t count = 1;
    for (int d = 0; d < trial->operands[operand].rank; d++)
        count *= operand_sizes(&trial->operands[operand], lane)[d];
    return count;
}

void *trial_element(const Trial *trial, int operand, int lane, int64_t index)
{
    const Operand *given = &trial->operands[operand];
    const int64_t *sizes = operand_sizes(given, lane), *strides = operand_strides(given, lane);
    int64_t offset = 0;
    for (int d = given->rank - 1; d >= 0; d--) {
        offset += index % sizes[d] * strides[d];
        index /= sizes[d];
    }
    return operand_data(given, lane) + offset * dtype_size(given->dtype);
}

double trial_get(const Trial *trial, int operand, int lane, int64_t index)
{
    return element_load_float(trial->operands[operand].dtype, trial_element(trial, operand, lane, index));
}

void trial_set(const Trial *trial, int operand, int lane, int64_t index, double value)
{
    element_store_float(trial->operands[operand].dtype, trial_element(trial, operand, lane, index), value);
}

void trial_sprinkle(Trial *trial, int operand, int rarity, double value)
{
    for (int lane = 0; lane < trial->count; lane++)
        for (int64_t i = trial_numel(trial, operand, lane) - 1; i >= 0; i--)
            if (trial_draw(trial, 1, rarity) == 1) trial_set(trial, operand, lane, i, value);
}

/* One lane's operands as contiguous copies. */
typedef struct {
    Operand operands[TRIAL_MAX_OPERANDS];
    int64_t shapes[TRIAL_MAX_OPERANDS][2 * MAX_RANK];
    Fault fault;
} Alone;

static void copy_lane(Trial *trial, int lane, Alone *alone)
{
    alone->fault = (Fault){0};
    for (int i = 0; i < trial->operand_count; i++) {
        const Operand *given = &trial->operands[i];
        size_t size = dtype_size(given->dtype);
        Arrangement contiguous = draw_arrangement(trial, ROLE_DENSE_OUTPUT, given->rank);
        memcpy(alone->shapes[i], operand_sizes(given, lane), given->rank * sizeof(int64_t));
        char *data = allocate(lay_out(alone->shapes[i], given->rank, &contiguous) * size);
        for (int64_t e = trial_numel(trial, i, lane) - 1; e >= 0; e--)
            memcpy(data + e * size, trial_element(trial, i, lane, e), size);
        alone->operands[i] = (Operand){given->dtype, given->rank, data, .shape = alone->shapes[i]};
    }
}

/* Also copies the lane's outputs into `expected`, which are what the buffers held before. */
static void compare_lane(const Trial *trial, int lane, const Alone *alone, int operand_count, char *const *expected)
{
    const Fault *fault = &trial->faults[lane];
    REQUIRE(fault->kind == alone->fault.kind, "lane %d has another fault alone", lane);
    for (int i = 0; i < operand_count; i++) {
        const TrialBuffer *buffer = &trial->buffers[i];
        size_t size = dtype_size(trial->operands[i].dtype);
        if (buffer->role == ROLE_INPUT || buffer->role == ROLE_PRIVATE) continue;
        for (int64_t e = trial_numel(trial, i, lane) - 1; e >= 0; e--) {
            const char *element = trial_element(trial, i, lane, e);
            REQUIRE(fault->kind != FAULT_NONE || memcmp(element, alone->operands[i].data + e * size, size) == 0,
                    "operand %d, lane %d, element %" PRId64 " differs alone", i, lane, e);
            memcpy(expected[i] + (element - buffer->memory), element, size);
        }
    }
}

void trial_run(Trial *trial, TrialKernel *kernel, const void *options)
{
    Error err;
    const int count = trial->count, operand_count = trial->operand_count;
    char *expected[TRIAL_MAX_OPERANDS] = {0};
    for (int i = 0; i < operand_count; i++)
        expected[i] = memcpy(allocate(trial->buffers[i].bytes), trial->buffers[i].memory, trial->buffers[i].bytes);
    Alone *alone = allocate(count * sizeof *alone);
    for (int lane = 0; lane < count; lane++) {
        copy_lane(trial, lane, &alone[lane]);
        Launch launch = {1, operand_count, alone[lane].operands, .faults = &alone[lane].fault};
        REQUIRE(kernel(trial->threaded, &launch, options, &err), "%s", err.message);
    }

    Launch launch = {count, operand_count, trial->operands, .faults = trial->faults};
    Backend *backend = trial_draw(trial, 0, 1) ? trial->backend : trial->threaded;
    REQUIRE(kernel(backend, &launch, options, &err), "%s", err.message);
    for (int lane = 0; lane < count; lane++) {
        compare_lane(trial, lane, &alone[lane], operand_count, expected);
        for (int i = 0; i < operand_count; i++)
            mem_free(alone[lane].operands[i].data);
    }
    for (int i = 0; i < operand_count; i++) {
        REQUIRE(memcmp(expected[i], trial->buffers[i].memory, trial->buffers[i].bytes) == 0, "stray write to %d", i);
        mem_free(expected[i]);
    }
    mem_free(alone);
}

static void expect_within(const Trial *trial, int operand, int lane, int64_t index, double expected, double tolerance)
{
    int64_t stored;
    DType dtype = trial->operands[operand].dtype;
    element_store_float(dtype, &stored, expected);
    double rounded = element_load_float(dtype, &stored), actual = trial_get(trial, operand, lane, index);
    bool is_near = isfinite(expected) && fabs(actual - expected) <= tolerance;
    REQUIRE(actual == rounded || is_near || (isnan(actual) && isnan(expected)),
            "%s operand %d, lane %d, element %" PRId64 ": %.17g, expected %.17g", dtype_name(dtype), operand, lane,
            index, actual, expected);
}

void trial_expect(const Trial *trial, int operand, int lane, int64_t index, double expected, double scale)
{
    static const double roundings[DTYPE_LIMIT] = {[DTYPE_FLOAT64] = 4 * DBL_EPSILON,
                                                  [DTYPE_FLOAT32] = 4 * FLT_EPSILON,
                                                  [DTYPE_FLOAT16] = 1e-3,
                                                  [DTYPE_BFLOAT16] = 8e-3};
    double tolerance = roundings[trial->operands[operand].dtype] * fmax(fabs(expected), scale);
    expect_within(trial, operand, lane, index, expected, tolerance);
}

void trial_expect_exactly(const Trial *trial, int operand, int lane, int64_t index, double expected)
{
    expect_within(trial, operand, lane, index, expected, 0);
}
