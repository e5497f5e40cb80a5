/* A circuit gives the same bits before and after it is compiled, and its powers are the C library's. */
#include "cpu_trial.h"

#include "fuse/circuit/builder.h"

#include <math.h>

enum { SOURCES = 6, RESULTS = 40, MAX_LANES = 60, FEW_TURNS = 1, MANY_TURNS = 36 };
enum { COUNTDOWN, FIRST_SOURCE, FIRST_RESULT = FIRST_SOURCE + SOURCES, INPUTS = FIRST_RESULT + RESULTS };

static const DType dtypes[] = {DTYPE_FLOAT32, DTYPE_FLOAT64, DTYPE_INT64};

/* Each turn computes the results afresh from the sources, until the countdown is over. */
typedef struct {
    CircuitBuilder builder;
    Wire next[INPUTS];
    int input_count;
} Bench;

static Wire add_input(Bench *bench, DType dtype)
{
    Gate gate = {.op = POINTWISE_LOAD, .dtype = dtype, .integer = bench->input_count};
    return bench->next[bench->input_count++] = wire_gate(&bench->builder, gate);
}

static void add_result(Bench *bench, Wire wire)
{
    add_input(bench, bench->builder.gates[wire].dtype);
    bench->next[bench->input_count - 1] = wire;
}

static void bench_init(Bench *bench)
{
    ck_assert(builder_init(&bench->builder));
    bench->input_count = 0;
    Wire left = add_input(bench, DTYPE_FLOAT64);
    builder_require(&bench->builder, wire_nonzero(&bench->builder, left));
    bench->next[COUNTDOWN] = wire_binary(&bench->builder, POINTWISE_sub, DTYPE_FLOAT64, left, WIRE_TRUE);
}

static void bench_run(const Bench *bench, Backend *backend, Cell *cells, int lanes, int turns)
{
    const CircuitBuilder *builder = &bench->builder;
    ck_assert(!builder->spent);
    Circuit circuit = {
        builder->gates, (int)builder->gate_count, builder->lists, bench->input_count, bench->next, builder->when, NULL};
    for (int lane = 0; lane < lanes; lane++)
        cells[lane * bench->input_count + COUNTDOWN].float64 = turns;
    Error err;
    ck_assert(backend->iterate(backend, &circuit, cells, lanes, &err));
}

static double draw_real(Trial *trial)
{
    static const double odd[] = {0, -0.0, 1, -1, 0.5, 2.5, INFINITY, -INFINITY, NAN, 1e-310, 1e300};
    if (trial_draw(trial, 0, 11) == 0) return odd[trial_draw(trial, 0, COUNT_OF(odd) - 1)];
    return (double)trial_draw(trial, -3000, 3000) / 997;
}

/* Mostly a recent one, but often enough an old one that registers run out. */
static Wire draw_wire(Trial *trial, const CircuitBuilder *builder, Wire first)
{
    int64_t last = (int64_t)builder->gate_count - 1;
    return (Wire)trial_draw(trial, trial_draw(trial, 0, 2) ? max_i64(first, last - 12) : first, last);
}

static void add_random_gate(Trial *trial, CircuitBuilder *builder, Wire first, bool with_kernels)
{
    static const int arities[] = {
#define POINTWISE(name, arity, rule, real, integer) arity,
#include "runtime/backend/pointwise.def"
    };
    static const int common[] = {POINTWISE_add, POINTWISE_sub, POINTWISE_mul, POINTWISE__where, POINTWISE_minimum};
    Wire inputs[80];
    for (size_t i = 0; i < 3; i++)
        inputs[i] = draw_wire(trial, builder, first);
    DType dtype = with_kernels ? dtypes[trial_draw(trial, 0, 2)] : dtypes[trial_draw(trial, 0, 1)];
    int64_t kind = trial_draw(trial, 0, 39);
    if (kind < 2) {
        dtype == DTYPE_INT64 ? wire_integer(builder, trial_draw(trial, -3, 3))
                             : wire_real(builder, dtype, draw_real(trial));
    } else if (kind < 5 && dtype != DTYPE_INT64) {
        wire_formula(builder, GATE_MULTIPLY_ADD, dtype, inputs, 3);
    } else if (kind < 6 && dtype != DTYPE_INT64) {
        int count = (int)trial_draw(trial, 1, trial_draw(trial, 0, 3) ? 9 : COUNT_OF(inputs));
        for (int i = 0; i < count; i++)
            inputs[i] = wire_cast(builder, draw_wire(trial, builder, first), dtype);
        wire_fold(builder, (Combine)trial_draw(trial, COMBINE_SUM, COMBINE_MIN), inputs, count);
    } else {
        int op = common[trial_draw(trial, 0, COUNT_OF(common) - 1)];
        if (with_kernels && kind > 15) op = (int)trial_draw(trial, 0, POINTWISE_exp);
        /* These two show the sign of a NaN, which depends on the order of an instruction's operands. */
        if (op != POINTWISE_copysign && op != POINTWISE_signbit) wire_formula(builder, op, dtype, inputs, arities[op]);
    }
}

static bool cells_agree(DType dtype, Cell a, Cell b)
{
    if (dtype == DTYPE_FLOAT32 && isnan(a.float32)) return isnan(b.float32);
    if (dtype == DTYPE_FLOAT64 && isnan(a.float64)) return isnan(b.float64);
    return memcmp(&a, &b, dtype_size(dtype)) == 0;
}

static void try_random_circuit(Trial *trial)
{
    Bench bench;
    bench_init(&bench);
    CircuitBuilder *builder = &bench.builder;
    Wire first = (Wire)builder->gate_count;
    for (int i = 0; i < SOURCES; i++)
        add_input(&bench, dtypes[i % 3]);
    bool with_kernels = trial_draw(trial, 0, 2);
    for (int64_t left = trial_draw(trial, 5, trial_draw(trial, 0, 1) ? 40 : 500); left > 0; left--)
        add_random_gate(trial, builder, first, with_kernels);
    Wire last = (Wire)builder->gate_count - 1;
    for (int i = 0; i < RESULTS; i++)
        add_result(&bench, (Wire)trial_draw(trial, first, last));

    int lanes = (int)trial_draw(trial, 1, MAX_LANES);
    Cell stepped[MAX_LANES][INPUTS] = {0}, compiled[MAX_LANES][INPUTS];
    for (int lane = 0; lane < lanes; lane++) {
        for (Cell *cells = &stepped[lane][FIRST_SOURCE]; cells < &stepped[lane][FIRST_RESULT]; cells += 3) {
            cells[0].float32 = (float)draw_real(trial);
            cells[1].float64 = draw_real(trial);
            cells[2].int64 = trial_draw(trial, -4, 4);
        }
    }
    memcpy(compiled, stepped, sizeof compiled);
    bench_run(&bench, trial->backend, stepped[0], lanes, FEW_TURNS);
    bench_run(&bench, trial->backend, compiled[0], lanes, MANY_TURNS);
    for (int lane = 0; lane < lanes; lane++) {
        for (int i = FIRST_SOURCE; i < INPUTS; i++) {
            const Gate *gate = &builder->gates[bench.next[i]];
            REQUIRE(cells_agree(gate->dtype, stepped[lane][i], compiled[lane][i]), "gate %d, of kind %d, differs",
                    bench.next[i], gate->op);
        }
    }
    builder_free(builder);
}

START_TEST(compiled_circuits_give_the_same_bits)
{
    trial_repeat(_i, 150, try_random_circuit);
}
END_TEST

static double draw_fraction(Trial *trial)
{
    return (double)trial_draw(trial, 0, 1 << 30) * 0x1p-30 + (double)trial_draw(trial, 0, 1 << 30) * 0x1p-60;
}

static void try_powers(Trial *trial)
{
    enum { LANES = 1999, BASE = 1, EXPONENT, POWER, WIDTH };
    Bench bench;
    bench_init(&bench);
    Wire base = add_input(&bench, DTYPE_FLOAT64), exponent = add_input(&bench, DTYPE_FLOAT64);
    add_result(&bench, wire_binary(&bench.builder, GATE_POWER, DTYPE_FLOAT64, base, exponent));
    double base_range = ldexp(1, (int)trial_draw(trial, -12, 11));
    double exponent_range = ldexp(1, (int)trial_draw(trial, -3, 7)) / base_range;
    Cell cells[LANES][WIDTH];
    for (int lane = 0; lane < LANES; lane++) {
        cells[lane][BASE].float64 = lane % 7 ? exp2((draw_fraction(trial) - 0.5) * base_range) : draw_real(trial);
        cells[lane][EXPONENT].float64 = lane % 5 ? (draw_fraction(trial) - 0.5) * exponent_range : draw_real(trial);
        cells[lane][POWER].float64 = 0;
    }
    bench_run(&bench, trial->backend, cells[0], LANES, FEW_TURNS);
    for (int lane = 0; lane < LANES; lane++) {
        double x = cells[lane][BASE].float64, y = cells[lane][EXPONENT].float64;
        REQUIRE(cells_agree(DTYPE_FLOAT64, (Cell){.float64 = pow(x, y)}, cells[lane][POWER]), "%a ** %a differs", x, y);
    }
    builder_free(&bench.builder);
}

START_TEST(powers_are_the_c_librarys)
{
    trial_repeat(_i, 150, try_powers);
}
END_TEST

Suite *cpu_circuits_suite(void)
{
    const TTest *tests[] = {compiled_circuits_give_the_same_bits, powers_are_the_c_librarys};
    return trial_suite("cpu_circuits", tests, COUNT_OF(tests));
}
