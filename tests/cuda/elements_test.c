/* Kernels with a thread for each element, against the CPU's. */
#include <math.h>

#include "suites.h"
#include "trial.h"

static const struct {
    int arity;
    PointwiseRule rule;
} formulas[] = {
#define POINTWISE(name, arity, rule, real, integer) {arity, RULE_##rule},
#include "runtime/backend/pointwise.def"
};

static bool pointwise(Backend *backend, const Launch *launch, const Trial *trial, Error *err)
{
    return backend->pointwise(backend, launch, trial->data, err);
}

static void start_elements(Trial *trial, int seed)
{
    pick_seed(seed);
    trial_start(trial, TRIAL_MAX_LANES);
    trial_size(trial, 'a', 0, 3);
    trial_size(trial, 'b', 1, 3);
    trial_size(trial, 'c', 1, 21);
}

static void sprinkle_specials(Buffer *buffer)
{
    static const double specials[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0, 1, 2, -1, 0.5};
    for (size_t i = 0; dtype_is_float(buffer->operand.dtype) && i < sizeof specials / sizeof *specials; i++)
        buffer_sprinkle(buffer, specials[i], 30);
}

static bool accepts(PointwiseRule rule, DType dtype)
{
    if (rule == RULE_TO_FLOAT) return dtype_is_float(dtype);
    if (rule == RULE_INTEGRAL) return !dtype_is_float(dtype);
    return dtype != DTYPE_BOOL || (rule != RULE_NUMERIC && rule != RULE_DIVISION);
}

START_TEST(every_formula)
{
    Trial trial;
    start_elements(&trial, _i);
    PointwiseOp op = trial.choice = _i % POINTWISE_FORMULAS;
    DType dtype = pick_dtype();
    while (!accepts(formulas[op].rule, dtype))
        dtype = pick_dtype();
    PointwiseProgram program = {0};
    trial_add(&trial, "abc", dtype, 0);
    for (int i = 1; i <= formulas[op].arity; i++) {
        sprinkle_specials(trial_add(&trial, "abc", dtype, BROADCAST));
        add_step(&program, POINTWISE_LOAD, dtype, i, 0);
    }
    program.steps[program.count++] = (PointwiseStep){.op = op, .dtype = dtype, .inputs = {0, 1, 2}};
    trial.data = &program;
    trial.can_fault = formulas[op].rule == RULE_DIVISION;
    trial_run(&trial, pointwise);
}
END_TEST

static const DType compiled_dtypes[] = {DTYPE_FLOAT32, DTYPE_FLOAT64, DTYPE_BFLOAT16, DTYPE_INT64, DTYPE_UINT8};
enum { COMPILED_PROGRAMS = 2 * sizeof compiled_dtypes / sizeof *compiled_dtypes };

/* Compiling is slow, so one program has half of all formulas, and an operand says which each element gets. */
START_TEST(every_compiled_formula)
{
    Trial trial;
    start_elements(&trial, _i);
    DType dtype = compiled_dtypes[_i % COMPILED_PROGRAMS / 2];
    PointwiseProgram program = {0};
    trial_add(&trial, "abc", dtype, 0);
    for (int i = 1; i <= 2; i++) {
        Buffer *in = trial_add(&trial, "abc", dtype, BROADCAST);
        sprinkle_specials(in);
        if (!dtype_is_float(dtype) && trial.flag) buffer_fill_integers(in, 1, 9);
        add_step(&program, POINTWISE_LOAD, dtype, i, 0);
    }
    buffer_fill_integers(trial_add(&trial, "abc", DTYPE_INT16, 0), 0, POINTWISE_FORMULAS / 2);
    int choice = add_step(&program, POINTWISE_CAST, dtype, add_step(&program, POINTWISE_LOAD, DTYPE_INT16, 3, 0), 0);
    for (int op = _i % 2, result = 0; op < POINTWISE_FORMULAS; op += 2) {
        if (!accepts(formulas[op].rule, dtype)) continue;
        int number = op / 2, value = add_step(&program, op, dtype, 0, 1);
        int is_chosen = add_step(&program, POINTWISE_eq, dtype, choice, add_constant(&program, dtype, number));
        program.steps[program.count] = (PointwiseStep){POINTWISE__where, dtype, .inputs = {is_chosen, value, result}};
        result = program.count++;
    }
    trial.data = &program;
    trial.can_fault = trial.compiles = true;
    trial_run(&trial, pointwise);
}
END_TEST

/* The CPU has no such kernel, and computes one result after the other. */
static bool pointwise_pair(Backend *backend, const Launch *launch, const Trial *trial, Error *err)
{
    if (backend->pointwise_pair) return backend->pointwise_pair(backend, launch, trial->data, trial->choice, err);
    PointwiseProgram first = *(const PointwiseProgram *)trial->data;
    first.count = trial->choice + 1;
    Operand operands[] = {launch->operands[3], launch->operands[1], launch->operands[2]};
    return backend->pointwise(backend, &(Launch){launch->count, 3, operands, .faults = NULL}, &first, err) &&
           backend->pointwise(backend, launch, trial->data, err);
}

START_TEST(two_results)
{
    Trial trial;
    start_elements(&trial, _i);
    trial.compiles = _i < 2;
    DType dtype = _i == 0 ? DTYPE_FLOAT32 : pick_real_dtype(), other_dtype = _i == 0 ? dtype : pick_dtype();
    trial_add(&trial, "abc", dtype, 0);
    buffer_fill_integers(trial_add(&trial, "abc", dtype, BROADCAST), 0, 9);
    buffer_fill_integers(trial_add(&trial, "abc", dtype, BROADCAST), 0, 9);
    trial_add(&trial, "abc", other_dtype, 0);
    PointwiseProgram program = {0};
    int a = add_step(&program, POINTWISE_LOAD, dtype, 1, 0), b = add_step(&program, POINTWISE_LOAD, dtype, 2, 0);
    int product = add_step(&program, POINTWISE_mul, dtype, a, b);
    trial.choice = add_step(&program, POINTWISE_CAST, other_dtype, product, 0);
    add_step(&program, POINTWISE_sub, dtype, add_step(&program, POINTWISE_add, dtype, product, a), b);
    trial.data = &program;
    trial_run(&trial, pointwise_pair);
}
END_TEST

/* All its terms are alive at once, and with enough of them a block has less than a warp. */
START_TEST(long_program)
{
    Trial trial;
    start_elements(&trial, _i);
    DType from = pick_dtype(), dtype = pick_real_dtype();
    trial_add(&trial, "abc", dtype, 0);
    trial_add(&trial, "abc", from, BROADCAST);
    PointwiseProgram program = {0};
    int x = add_step(&program, POINTWISE_CAST, dtype, add_step(&program, POINTWISE_LOAD, from, 1, 0), 0);
    int terms = (int)pick(1, POINTWISE_MAX_STEPS / 2 - 1), first = program.count;
    for (int i = 0; i < terms; i++)
        add_constant(&program, dtype, 0.9 + 0.002 * i);
    for (int i = 0; i < terms; i++)
        x = add_step(&program, i % 2 ? POINTWISE_add : POINTWISE_mul, dtype, x, first + i);
    trial.data = &program;
    trial.slack = 0;
    trial_run(&trial, pointwise);
}
END_TEST

static bool copy(Backend *backend, const Launch *launch, const Trial *trial, Error *err)
{
    (void)trial;
    return backend->copy(backend, launch, err);
}

START_TEST(copies_and_casts)
{
    Trial trial;
    start_elements(&trial, _i);
    const char *dims = &"abc"[pick(0, 3)];
    trial_add(&trial, dims, pick_dtype(), 0);
    sprinkle_specials(trial_add(&trial, dims, pick_dtype(), BROADCAST));
    trial.slack = 0;
    trial_run(&trial, copy);
}
END_TEST

static bool iota(Backend *backend, const Launch *launch, const Trial *trial, Error *err)
{
    (void)trial;
    return backend->iota(backend, launch, err);
}

START_TEST(iotas)
{
    Trial trial;
    start_elements(&trial, _i);
    trial_add(&trial, trial.flag ? "a" : "c", DTYPE_INT64, DENSE);
    trial_run(&trial, iota);
}
END_TEST

static bool draw(Backend *backend, const Launch *launch, const Trial *trial, Error *err)
{
    return backend->random(backend, launch, trial->choice, err);
}

START_TEST(random_numbers)
{
    Trial trial;
    start_elements(&trial, _i);
    trial_fixed_size(&trial, 'k', 3, 3);
    trial.choice = (int)pick(RANDOM_UNIFORM, RANDOM_BITS);
    trial_add(&trial, &"abc"[pick(0, 3)], trial.choice == RANDOM_BITS ? DTYPE_INT64 : pick_real_dtype(), DENSE);
    trial_add(&trial, "k", DTYPE_INT64, DENSE);
    trial_run(&trial, draw);
}
END_TEST

/* Indices into dimensions of at least 3, a few of them out of range. Those are all in one operand, because
 * devices need not agree on which of two faults at different places comes first. */
static void add_indices(Trial *trial, const char *dims, int count)
{
    int64_t faulty = pick(0, count - 1);
    trial->can_fault = true;
    for (int i = 0; i < count; i++) {
        Buffer *indices = trial_add(trial, dims, DTYPE_INT64, BROADCAST);
        buffer_fill_integers(indices, trial->flag ? -3 : 0, 2);
        if (i != faulty) continue;
        buffer_sprinkle(indices, 6, 500);
        buffer_sprinkle(indices, -6, 500);
    }
}

static bool gather(Backend *backend, const Launch *launch, const Trial *trial, Error *err)
{
    return backend->gather(backend, launch, trial->flag, err);
}

START_TEST(gathers)
{
    Trial trial;
    start_elements(&trial, _i);
    trial_size(&trial, 'n', 3, 5);
    DType dtype = pick_dtype();
    int count = (int)pick(1, 2);
    trial_add(&trial, "abc", dtype, 0);
    trial_add(&trial, count == 1 ? "aBcn" : "AbCnn", dtype, BROADCAST);
    add_indices(&trial, _i % 2 ? "abc" : "abC", count);
    trial_run(&trial, gather);
}
END_TEST

static bool scatter(Backend *backend, const Launch *launch, const Trial *trial, Error *err)
{
    return backend->scatter(backend, launch, trial->choice, trial->flag, err);
}

/* With no slack, sums of floats agree only if they are taken in the same order. */
START_TEST(scatters)
{
    static const Combine combines[] = {COMBINE_ASSIGN, COMBINE_SUM, COMBINE_PRODUCT, COMBINE_MAX, COMBINE_MIN};
    static const char *const targets[] = {"abcn", "aBcn", "AbCn", "ABCn", "AbCnn"};
    Trial trial;
    start_elements(&trial, _i);
    trial_size(&trial, 'n', 3, 5);
    if (pick(0, 2) == 0) trial_size(&trial, 'c', 1, 90);
    DType dtype = pick_dtype();
    int form = (int)pick(0, 4);
    trial_add(&trial, targets[form], dtype, 0);
    Buffer *values = trial_add(&trial, "abc", dtype, BROADCAST);
    if (dtype_is_float(dtype)) buffer_sprinkle(values, NAN, 200);
    add_indices(&trial, "abc", form == 4 ? 2 : 1);
    trial.choice = combines[pick(0, 4)];
    trial.slack = 0;
    trial_run(&trial, scatter);
}
END_TEST

Suite *elements_suite(void)
{
    Suite *suite = suite_create("elements");
    add_trials(suite, every_formula, 8 * POINTWISE_FORMULAS);
    add_trials(suite, every_compiled_formula, 12 * COMPILED_PROGRAMS);
    add_trials(suite, two_results, 60);
    add_trials(suite, long_program, 40);
    add_trials(suite, copies_and_casts, 400);
    add_trials(suite, iotas, 20);
    add_trials(suite, random_numbers, 60);
    add_trials(suite, gathers, 200);
    add_trials(suite, scatters, 200);
    return suite;
}
