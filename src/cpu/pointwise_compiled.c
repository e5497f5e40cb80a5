/* Runs a compiled program, a piece of a row at a time, on operands where they lie. Its time is mostly spent waiting for
 * memory, unless the next piece is fetched meanwhile, a little before each step. */
#include "cpu/pointwise.h"
#include "cpu/pointwise_code.h"

enum { PIECE_BYTES = 1024, CACHE_LINE = 64, MIN_COLUMNS = 32, MIN_ELEMENTS = 256, ELEMENTS_WORTH_COMPILING = 2048 };
enum { MIN_ROW_WORK = 384 }; /* Bytes times formulas. Shorter rows are better gathered into tiles. */
enum { BUFFER_STEP = PIECE_BYTES + CACHE_LINE }; /* So that equal positions do not compete for one cache set. */

/* An operand, and the row of the code or the vector of the pool that stands for it. */
typedef struct {
    const Grid *grid;
    int row;
    char *vector;
} Binding;

typedef struct {
    const CompiledProgram *compiled;
    const RealKernels *real;
    int64_t size, row_bytes;
    char *pool, *rows[2 * COMPILED_MAX_STEPS];
    Binding streams[1 + POINTWISE_MAX_INPUTS], repeats[POINTWISE_MAX_INPUTS];
    int stream_count, repeat_count;
} Run;

static char *pool_vector(const Run *run, int slot)
{
    return run->pool + (slot - X86_NEAR_VECTORS) * run->real->width * run->size;
}

static void bind_step(Run *run, const PointwiseStep *step, Place place, const Plane *plane)
{
    const Grid *grid = step->op == POINTWISE_LOAD ? &plane->grids[step->inputs[0]] : NULL;
    if (grid && grid->step != 0) {
        run->streams[run->stream_count++] = (Binding){grid, place.row, NULL};
        return;
    }
    if (place.slot == NOWHERE) return;
    char *vector = pool_vector(run, place.slot);
    if (place.row != NOWHERE) run->rows[place.row] = vector;
    if (grid) {
        run->repeats[run->repeat_count++] = (Binding){grid, place.row, vector};
    } else {
        run->real->broadcast(vector, step->dtype == DTYPE_FLOAT32 ? &(Cell){.float32 = (float)step->real}
                                                                  : &(Cell){.float64 = step->real});
    }
}

static bool bind_plane(Run *run, const PointwiseProgram *program, const Plane *plane, Worker *worker)
{
    const CompiledProgram *compiled = run->compiled;
    int64_t vector_bytes = run->real->width * run->size, buffer_bytes = compiled->row_count * (int64_t)BUFFER_STEP;
    char *memory = worker_scratch(worker, SCRATCH_POINTWISE, buffer_bytes + compiled->slot_count * vector_bytes, 1);
    if (!memory) return false;
    run->pool = memory + buffer_bytes + X86_NEAR_VECTORS * vector_bytes;
    for (int row = 0; row < compiled->row_count; row++)
        run->rows[row] = memory + row * (int64_t)BUFFER_STEP;
    for (int i = 0; i < compiled->constant_count; i++)
        run->real->broadcast(pool_vector(run, compiled->constants[i].slot), &compiled->constants[i].value);
    run->stream_count = run->repeat_count = 0;
    run->streams[run->stream_count++] = (Binding){&plane->grids[0], compiled->places[program->count - 1].row, NULL};
    for (int s = 0; s < program->count; s++) {
        if (program->steps[s].op >= POINTWISE_FORMULAS) bind_step(run, &program->steps[s], compiled->places[s], plane);
    }
    return true;
}

/* GCC drops a call of a function that only prefetches. */
static inline __attribute__((always_inline)) void fetch(const char *start, int64_t bytes)
{
    for (const char *line = start; line < start + bytes; line += CACHE_LINE)
        __builtin_prefetch(line);
}

/* `next` has a later piece of each stream, which is `next_bytes` long. */
static void compute_piece(const Run *run, int64_t bytes, char *const *next, int64_t next_bytes)
{
    const CompiledProgram *compiled = run->compiled;
    int unfetched = run->stream_count, share = (unfetched + compiled->step_count - 1) / compiled->step_count;
    for (const CompiledStep *step = compiled->steps; step < compiled->steps + compiled->step_count; step++) {
        for (int i = 0; i < share && unfetched > 0; i++) {
            unfetched--;
            if (next[unfetched] != run->rows[run->streams[unfetched].row]) fetch(next[unfetched], next_bytes);
        }
        if (step->loop) {
            step->loop(run->rows, 0, run->pool, bytes);
            continue;
        }
        FormulaInput inputs[3];
        for (int i = 0; i < 3; i++)
            inputs[i] = (FormulaInput){run->rows[step->inputs[i]], !step->is_vector[i]};
        step->formula(run->rows[step->out], inputs, bytes >> (run->size == sizeof(float) ? 2 : 3));
    }
}

static void start_row(Run *run, int64_t row)
{
    for (int i = 0; i < run->repeat_count; i++)
        run->real->broadcast(run->repeats[i].vector, grid_row(run->repeats[i].grid, row));
    for (int i = 0; i < run->stream_count; i++)
        run->rows[run->streams[i].row] = grid_row(run->streams[i].grid, row);
}

static void compute_rows(Run *run, int64_t row_count)
{
    char *next[1 + POINTWISE_MAX_INPUTS] = {0};
    int64_t rows_ahead = divide_up(PIECE_BYTES, run->row_bytes);
    for (int64_t row = 0; row < row_count; row++) {
        start_row(run, row);
        int64_t left = run->row_bytes;
        for (; left > PIECE_BYTES; left -= PIECE_BYTES) {
            for (int i = 0; i < run->stream_count; i++)
                next[i] = run->rows[run->streams[i].row] + PIECE_BYTES;
            compute_piece(run, PIECE_BYTES, next, min_i64(left - PIECE_BYTES, PIECE_BYTES));
            for (int i = 0; i < run->stream_count; i++)
                run->rows[run->streams[i].row] = next[i];
        }
        int64_t ahead = min_i64(row + rows_ahead, row_count - 1);
        for (int i = 0; i < run->stream_count; i++)
            next[i] = grid_row(run->streams[i].grid, ahead);
        compute_piece(run, left, next, ahead == row + rows_ahead ? min_i64(run->row_bytes, PIECE_BYTES) : 0);
    }
}

/* Whether each operand's elements are adjacent, or one for a whole row. `repeated` gets the latter. */
static bool suits_code(const PointwiseProgram *program, const Plane *plane, int64_t size, uint32_t *repeated)
{
    *repeated = 0;
    for (const PointwiseStep *step = program->steps; step < program->steps + program->count; step++) {
        if (step->op != POINTWISE_LOAD) continue;
        int64_t distance = plane->grids[step->inputs[0]].step;
        if (distance != size && distance != 0) return false;
        if (distance == 0) *repeated |= 1u << step->inputs[0];
    }
    return plane->grids[0].step == size;
}

bool pointwise_run_compiled(const Schedule *schedule, const Plane *plane, Worker *worker, int64_t *done)
{
    const PointwiseProgram *program = schedule->program;
    Run run; /* Large, and filled as far as it is used. */
    run.real = real_kernels(worker->kernels, program->steps[0].dtype);
    run.size = (int64_t)dtype_size(program->steps[0].dtype);
    int64_t columns = plane->columns & -(int64_t)run.real->width, elements = plane->rows * columns;
    uint32_t repeated;
    *done = 0;
    if (!worker->kernels->is_x86 || program->count > COMPILED_MAX_STEPS || elements < MIN_ELEMENTS ||
        columns * run.size * schedule->formula_count < MIN_ROW_WORK || columns < MIN_COLUMNS ||
        !suits_code(program, plane, run.size, &repeated))
        return true;
    run.compiled = compiled_program_find(worker, program, repeated, elements >= ELEMENTS_WORTH_COMPILING);
    if (!run.compiled) return true;
    run.row_bytes = columns * run.size;
    if (!bind_plane(&run, program, plane, worker)) return false;
    compute_rows(&run, plane->rows);
    *done = columns;
    return true;
}
