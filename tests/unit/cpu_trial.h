/* cpu_trial.h: seeded launches for testing the CPU's kernels. Sizes, strides and placement are drawn at random. */
#pragma once

#include "base/memory.h"
#include "runtime/backend/backend.h"
#include "runtime/tensor/layout.h"

#include <check.h>

enum { TRIAL_MAX_LANES = 40, TRIAL_MAX_OPERANDS = 6, TRIAL_KERNEL_SETS = 3 };

typedef enum {
    ROLE_INPUT,       /* May be broadcast, and shared by the lanes. */
    ROLE_OUTPUT,      /* Starts with known elements, for kernels that work in place. */
    ROLE_PRIVATE,     /* An input that has an element of its own at every position. */
    ROLE_DENSE_OUTPUT /* Contiguous. */
} Role;

typedef struct {
    Role role;
    char *memory;
    size_t bytes;
    char *lanes[TRIAL_MAX_LANES];
    int64_t shapes[TRIAL_MAX_LANES * 2 * MAX_RANK];
    Derived *derived;
} TrialBuffer;

typedef struct Trial {
    uint64_t state;
    Backend *backend, *threaded;
    int count, operand_count;
    int64_t sizes[TRIAL_MAX_LANES][26]; /* Dimensions are named by the letters a to z. */
    Operand operands[TRIAL_MAX_OPERANDS];
    TrialBuffer buffers[TRIAL_MAX_OPERANDS];
    Fault faults[TRIAL_MAX_LANES];
} Trial;

typedef bool TrialKernel(Backend *backend, const Launch *launch, const void *options, Error *err);

/* Runs `body` on this many seeds with kernel set number `set`, if this CPU has it. */
void trial_repeat(int set, int seeds, void (*body)(Trial *trial));
Suite *trial_suite(const char *name, const TTest *const *tests, size_t count);

int64_t trial_draw(Trial *trial, int64_t low, int64_t high); /* Inclusive. */
DType trial_float_dtype(Trial *trial);
DType trial_any_dtype(Trial *trial);
/* Gives each named dimension a size in this range: one for all lanes, or one that may differ between them. */
void trial_sizes(Trial *trial, const char *names, int64_t low, int64_t high);
int64_t trial_size(const Trial *trial, int lane, char name);
/* Adds an operand, filled with small random numbers. */
void trial_add(Trial *trial, Role role, DType dtype, const char *dimensions);

/* Elements are numbered in row-major order. */
int64_t trial_numel(const Trial *trial, int operand, int lane);
void *trial_element(const Trial *trial, int operand, int lane, int64_t index);
double trial_get(const Trial *trial, int operand, int lane, int64_t index);
void trial_set(const Trial *trial, int operand, int lane, int64_t index, double value);
/* Overwrites about one element in `rarity` with `value`. */
void trial_sprinkle(Trial *trial, int operand, int rarity, double value);

/* Runs the kernel. Checks that it writes only the outputs' elements, and that each lane gets the same bits and the
 * same fault when it is run alone, from contiguous copies, on two threads. */
void trial_run(Trial *trial, TrialKernel *kernel, const void *options);
/* The error may be a few roundings of the operand's dtype, of numbers as large as `expected` or `scale`. */
void trial_expect(const Trial *trial, int operand, int lane, int64_t index, double expected, double scale);
void trial_expect_exactly(const Trial *trial, int operand, int lane, int64_t index, double expected);

/* Check's own assertions report to the parent process even when they hold, which is too slow for every element. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : (void)ck_abort_msg(__VA_ARGS__))
