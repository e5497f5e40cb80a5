/* A strip of a row goes through all the formulas, which read the operands where they lie. Their time is mostly spent
 * waiting for memory, unless the next strip is fetched meanwhile, a little before each formula. */
#include "cpu/strips.h"

enum { STRIP_BYTES = 1024, MIN_ROW_BYTES = 384, CACHE_LINE = 64 };
enum { BUFFER_STEP = STRIP_BYTES + CACHE_LINE }; /* So that equal positions do not compete for one cache set. */

typedef struct {
    int64_t row, column;
} Corner;

typedef struct {
    const StripPlan *plan;
    const Plane *plane;
    char *buffers;
    int64_t size, capacity; /* Of an element; of a strip, in elements. */
    FormulaInput results[STRIP_MAX_STEPS];
    int loads[STRIP_MAX_STEPS], load_count; /* Steps. */
} Strips;

void strips_plan(StripPlan *plan, const KernelSet *kernels, const PointwiseProgram *program)
{
    const PointwiseStep *last = &program->steps[program->count - 1];
    plan->program = program;
    plan->count = 0;
    if (last->dtype != DTYPE_FLOAT32 && last->dtype != DTYPE_FLOAT64) return;
    if (program->count > STRIP_MAX_STEPS || last->op >= POINTWISE_FORMULAS) return;
    for (const PointwiseStep *step = program->steps; step <= last; step++) {
        if (step->dtype != last->dtype || step->op == POINTWISE_CAST) return;
    }
    for (int s = 0; s < program->count; s++) {
        const PointwiseStep *step = &program->steps[s];
        if (step->op >= POINTWISE_FORMULAS) continue;
        StripStep *planned = &plan->steps[plan->count++];
        *planned = (StripStep){.formula = real_kernels(kernels, step->dtype)->formulas[step->op], .result = s};
        for (int i = 0; i < 3; i++)
            planned->inputs[i] = step->inputs[i < pointwise_arity(step->op) ? i : 0];
    }
}

bool strips_suit(const StripPlan *plan, const Plane *plane)
{
    int64_t size = (int64_t)dtype_size(plane->launch->operands->dtype);
    if (plan->count == 0 || plane->columns * size < MIN_ROW_BYTES || plane->grids[0].step != size) return false;
    for (int i = 1; i < plane->launch->operand_count; i++) {
        if (plane->grids[i].step != size && plane->grids[i].step != 0) return false;
    }
    return true;
}

static char *buffer_of(const Strips *strips, int step)
{
    return strips->buffers + step * BUFFER_STEP;
}

static void repeat_number(Strips *strips, int step, double number)
{
    char *vector = buffer_of(strips, step);
    if (strips->size == sizeof(float)) {
        for (size_t i = 0; i < MAX_VECTOR_BYTES / sizeof(float); i++)
            ((float *)vector)[i] = (float)number;
    } else {
        for (size_t i = 0; i < MAX_VECTOR_BYTES / sizeof(double); i++)
            ((double *)vector)[i] = number;
    }
    strips->results[step] = (FormulaInput){vector, 0};
}

static void load_strip(Strips *strips, Corner at)
{
    for (int i = 0; i < strips->load_count; i++) {
        int step = strips->loads[i];
        const Grid *grid = &strips->plane->grids[strips->plan->program->steps[step].inputs[0]];
        const char *elements = grid_at(grid, at.row, at.column);
        if (grid->step != 0)
            strips->results[step] = (FormulaInput){elements, 1};
        else if (at.column == 0)
            repeat_number(strips, step, strips->size == sizeof(float) ? *(float *)elements : *(double *)elements);
    }
}

static int64_t strip_length(const Strips *strips, Corner at)
{
    return min_i64(strips->plane->columns - at.column, strips->capacity);
}

static Corner next_strip(const Strips *strips, Corner at)
{
    at.column += strips->capacity;
    return at.column < strips->plane->columns ? at : (Corner){at.row + 1, 0};
}

/* GCC drops a call of a function that only prefetches. */
static inline __attribute__((always_inline)) void fetch_strip(const Strips *strips, int operand, Corner at)
{
    const Grid *grid = &strips->plane->grids[operand];
    const char *start = grid_at(grid, at.row, at.column), *end = start + strip_length(strips, at) * grid->step;
    for (const char *line = start; line < end; line += CACHE_LINE)
        __builtin_prefetch(line);
}

static void compute_strip(Strips *strips, Corner at)
{
    Corner ahead = next_strip(strips, at);
    const StripPlan *plan = strips->plan;
    const FormulaInput *results = strips->results;
    int unfetched = ahead.row < strips->plane->rows ? strips->plane->launch->operand_count : 0;
    int share = (unfetched + plan->count - 1) / plan->count;
    int64_t length = strip_length(strips, at);
    load_strip(strips, at);
    for (const StripStep *step = plan->steps, *last = step + plan->count - 1; step <= last; step++) {
        for (int i = 0; i < share && unfetched > 0; i++)
            fetch_strip(strips, --unfetched, ahead);
        FormulaInput inputs[3] = {results[step->inputs[0]], results[step->inputs[1]], results[step->inputs[2]]};
        char *out =
            step == last ? grid_at(&strips->plane->grids[0], at.row, at.column) : buffer_of(strips, step->result);
        step->formula(out, inputs, length);
    }
}

bool strips_compute(const StripPlan *plan, const Plane *plane, Worker *worker)
{
    const PointwiseProgram *program = plan->program;
    Strips strips; /* Large, and filled as far as it is used. */
    strips.plan = plan;
    strips.plane = plane;
    strips.buffers = worker_scratch(worker, 0, program->count, BUFFER_STEP);
    strips.size = (int64_t)dtype_size(plane->launch->operands->dtype);
    strips.capacity = STRIP_BYTES / strips.size;
    strips.load_count = 0;
    if (!strips.buffers) return false;
    for (int s = 0; s < program->count; s++) {
        strips.results[s] = (FormulaInput){buffer_of(&strips, s), 1};
        if (program->steps[s].op == POINTWISE_LOAD) strips.loads[strips.load_count++] = s;
        if (program->steps[s].op == POINTWISE_CONSTANT) repeat_number(&strips, s, program->steps[s].real);
    }
    for (Corner at = {0}; at.row < plane->rows; at = next_strip(&strips, at))
        compute_strip(&strips, at);
    return true;
}
