/* Element-wise programs and copies. A tile of elements goes through all of a program's steps while it is in the
 * first-level cache. Each step's result is a run of adjacent elements of its working dtype, and a tile may span many
 * short rows or lanes. */
#include "cpu/pointwise.h"

#include "cpu/entries.h"
#include "cpu/matrix.h"

enum {
    TILE_BYTES = 4096,
    BUFFER_STEP = TILE_BYTES + MAX_VECTOR_BYTES, /* So that equal positions do not compete for one cache set. */
    LONG_ROW_BYTES = 512,                        /* Such rows are read in place, one at a time. */
};

static Instruction describe_step(const KernelSet *kernels, const PointwiseStep *step)
{
    bool is_float = dtype_is_float(step->dtype);
    Instruction instruction = {.arity = step->op == POINTWISE_CAST,
                               .is_native = working_dtype(step->dtype) == step->dtype,
                               .is_vector = step->op == POINTWISE_CONSTANT && is_float};
    instruction.may_repeat = step->op == POINTWISE_LOAD && is_float && instruction.is_native;
    if (step->op < POINTWISE_FORMULAS) {
        instruction.formula =
            is_float ? real_kernels(kernels, step->dtype)->formulas[step->op] : kernels->integer_formulas[step->op];
        if (dtype_is_complex(step->dtype))
            instruction.formula = real_kernels(kernels, dtype_of_parts(step->dtype))->complex_formulas[step->op];
        instruction.arity = pointwise_arity(step->op);
        instruction.may_fault = !is_float && pointwise_rule_of(step->op) == RULE_DIVISION;
    }
    return instruction;
}

/* Going backwards, a step gets a buffer at its last use and gives it up where it is computed. Buffer 0 is spare. */
static void assign_buffers(Schedule *schedule)
{
    int unused[POINTWISE_MAX_STEPS + 1], unused_count = 0;
    schedule->buffer_count = 1;
    for (int s = schedule->program->count - 1; s >= 0; s--) {
        Instruction *instruction = &schedule->instructions[s];
        if (instruction->is_vector) continue;
        if (!instruction->buffer)
            instruction->buffer = unused_count ? unused[--unused_count] : schedule->buffer_count++;
        /* A formula may overwrite its input, but a conversion may not. */
        if (instruction->formula) unused[unused_count++] = instruction->buffer;
        for (int i = 0; i < instruction->arity; i++) {
            Instruction *input = &schedule->instructions[schedule->program->steps[s].inputs[i]];
            if (!input->buffer && !input->is_vector)
                input->buffer = unused_count ? unused[--unused_count] : schedule->buffer_count++;
        }
        if (!instruction->formula) unused[unused_count++] = instruction->buffer;
    }
}

/* Only formulas can read one vector as if it were a whole tile. */
static void spell_out(Instruction *instruction)
{
    instruction->is_vector = instruction->may_repeat = false;
}

void pointwise_plan(Schedule *schedule, const KernelSet *kernels, const PointwiseProgram *program)
{
    schedule->program = program;
    schedule->element_size = sizeof(float);
    schedule->may_fault = false;
    schedule->formula_count = 0;
    const PointwiseStep *last = &program->steps[program->count - 1];
    schedule->is_uniform =
        (last->dtype == DTYPE_FLOAT32 || last->dtype == DTYPE_FLOAT64) && last->op < POINTWISE_FORMULAS;
    for (int s = 0; s < program->count; s++) {
        const PointwiseStep *step = &program->steps[s];
        schedule->instructions[s] = describe_step(kernels, step);
        schedule->formula_count += step->op < POINTWISE_FORMULAS;
        schedule->may_fault |= schedule->instructions[s].may_fault;
        schedule->is_uniform &= step->dtype == last->dtype && step->op != POINTWISE_CAST;
        schedule->element_size = max_i64(schedule->element_size, (int64_t)dtype_size(working_dtype(step->dtype)));
        if (step->op == POINTWISE_CAST) spell_out(&schedule->instructions[step->inputs[0]]);
    }
    spell_out(&schedule->instructions[program->count - 1]);
    assign_buffers(schedule);
}

typedef union {
    _Alignas(MAX_VECTOR_BYTES) float float32[MAX_VECTOR_BYTES / sizeof(float)];
    double float64[MAX_VECTOR_BYTES / sizeof(double)];
    int64_t int64;
} Constant;

typedef struct {
    const Schedule *schedule;
    const Plane *plane;
    const KernelSet *kernels;
    char *buffers;
    int64_t row, column, rows, columns;
    FormulaInput results[POINTWISE_MAX_STEPS];
    Constant vectors[POINTWISE_MAX_STEPS];
} Tile;

static char *tile_buffer(const Tile *tile, int buffer)
{
    return tile->buffers + buffer * BUFFER_STEP;
}

/* Where the tile's elements are in an operand, if they are adjacent there; else NULL. */
static char *tile_in_place(const Tile *tile, int operand, int64_t size)
{
    const Grid *grid = &tile->plane->grids[operand];
    if (tile->columns > 1 && grid->step != size) return NULL;
    if (tile->rows > 1 && (grid->table || grid->row_step != tile->columns * size)) return NULL;
    return grid_at(grid, tile->row, tile->column);
}

static Grid tile_grid(const Tile *tile, const void *elements, int64_t size)
{
    return (Grid){.data = (char *)elements, .row_step = tile->columns * size, .step = size};
}

static const void *load(const Tile *tile, int operand, DType dtype, char *buffer)
{
    DType working = working_dtype(dtype);
    int64_t size = (int64_t)dtype_size(dtype);
    char *elements = tile_in_place(tile, operand, size);
    if (!elements) {
        elements = dtype == working ? buffer : tile_buffer(tile, 0);
        Grid to = tile_grid(tile, elements, size);
        Grid from = grid_from(&tile->plane->grids[operand], tile->row, tile->column);
        grid_copy(tile->kernels, &to, &from, tile->rows, tile->columns, size);
    }
    if (dtype == working) return elements;
    convert_elements(tile->kernels, working, buffer, dtype, elements, tile->rows * tile->columns);
    return buffer;
}

static void store(const Tile *tile, DType working, const void *elements)
{
    const PointwiseProgram *program = tile->schedule->program;
    DType dtype = program->steps[program->count - 1].dtype;
    int64_t size = (int64_t)dtype_size(dtype);
    if (dtype != working) {
        convert_elements(tile->kernels, dtype, tile_buffer(tile, 0), working, elements, tile->rows * tile->columns);
        elements = tile_buffer(tile, 0);
    }
    Grid to = grid_from(&tile->plane->grids[0], tile->row, tile->column), from = tile_grid(tile, elements, size);
    tile->kernels->move(&to, &from, tile->rows, tile->columns, size);
}

static void set_constant(Constant *constant, const PointwiseStep *step)
{
    if (step->dtype == DTYPE_FLOAT64) {
        for (size_t i = 0; i < COUNT_OF(constant->float64); i++)
            constant->float64[i] = step->real;
    } else if (dtype_is_float(step->dtype)) {
        for (size_t i = 0; i < COUNT_OF(constant->float32); i++)
            constant->float32[i] = (float)step->real;
    } else {
        constant->int64 = step->integer;
    }
}

static void fill(const Tile *tile, const PointwiseStep *step, char *buffer)
{
    Constant constant;
    set_constant(&constant, step);
    int64_t size = (int64_t)dtype_size(working_dtype(step->dtype));
    Grid to = {.data = buffer, .step = size}, from = {.data = (char *)&constant};
    tile->kernels->move(&to, &from, 1, tile->rows * tile->columns, size);
}

/* The dtype to convert a step's result from. A uint64 is worked on as an int64, but is another number. */
static DType result_dtype(const PointwiseStep *step)
{
    return step->dtype == DTYPE_UINT64 ? DTYPE_UINT64 : working_dtype(step->dtype);
}

/* Leaves in `out` what `in` would be once stored as `dtype`. The two may be the same if `dtype` is not a working one.
 */
static void cast(const Tile *tile, DType dtype, void *out, DType from, const void *in)
{
    DType working = working_dtype(dtype);
    int64_t count = tile->rows * tile->columns;
    convert_elements(tile->kernels, dtype, dtype == working ? out : tile_buffer(tile, 0), from, in, count);
    if (dtype != working) convert_elements(tile->kernels, working, out, dtype, tile_buffer(tile, 0), count);
}

static void report_zero_divisors(const Tile *tile, const int64_t *divisors)
{
    for (int64_t i = 0; i < tile->rows * tile->columns; i++)
        if (divisors[i] == 0)
            plane_fault(tile->plane, tile->row + i / tile->columns, (Fault){.kind = FAULT_ZERO_DIVISION});
}

static void apply_formula(const Tile *tile, const PointwiseStep *step, const Instruction *instruction, void *out)
{
    FormulaInput inputs[3] = {tile->results[step->inputs[0]]};
    if (instruction->arity > 1) inputs[1] = tile->results[step->inputs[1]];
    if (instruction->arity > 2) inputs[2] = tile->results[step->inputs[2]];
    if (instruction->may_fault) report_zero_divisors(tile, tile->results[step->inputs[1]].data);
    instruction->formula(out, inputs, tile->rows * tile->columns);
}

static const void *run_step(const Tile *tile, int index)
{
    const PointwiseStep *steps = tile->schedule->program->steps, *step = &steps[index];
    const Instruction *instruction = &tile->schedule->instructions[index];
    char *buffer = tile_buffer(tile, instruction->buffer);
    if (instruction->formula) {
        apply_formula(tile, step, instruction, buffer);
        if (!instruction->is_native) cast(tile, step->dtype, buffer, working_dtype(step->dtype), buffer);
    } else if (step->op == POINTWISE_LOAD) {
        return load(tile, step->inputs[0], step->dtype, buffer);
    } else if (step->op == POINTWISE_CAST) {
        int input = step->inputs[0];
        cast(tile, step->dtype, buffer, result_dtype(&steps[input]), tile->results[input].data);
    } else {
        fill(tile, step, buffer);
    }
    return buffer;
}

/* Whether this load is of one element for the whole tile, which has now been made the step's result. */
static bool load_repeated(Tile *tile, int index)
{
    const PointwiseStep *step = &tile->schedule->program->steps[index];
    const Grid *grid = &tile->plane->grids[step->inputs[0]];
    if (grid->step != 0 || (tile->rows > 1 && (grid->table || grid->row_step != 0))) return false;
    const char *element = grid_row(grid, tile->row);
    PointwiseStep constant = {.dtype = step->dtype};
    constant.real = step->dtype == DTYPE_FLOAT32 ? *(const float *)element : *(const double *)element;
    set_constant(&tile->vectors[index], &constant);
    tile->results[index] = (FormulaInput){&tile->vectors[index], 0};
    return true;
}

static void run_tile(Tile *tile)
{
    const Schedule *schedule = tile->schedule;
    int last = schedule->program->count - 1;
    for (int s = 0; s < last; s++) {
        if (schedule->instructions[s].is_vector || (schedule->instructions[s].may_repeat && load_repeated(tile, s)))
            continue;
        tile->results[s] = (FormulaInput){run_step(tile, s), 1};
    }

    /* Storing the result rounds it, so the last step is spared that. */
    const PointwiseStep *step = &schedule->program->steps[last];
    const Instruction *instruction = &schedule->instructions[last];
    if (step->op == POINTWISE_CAST) {
        int input = step->inputs[0];
        store(tile, result_dtype(&schedule->program->steps[input]), tile->results[input].data);
    } else if (instruction->formula) {
        char *out = instruction->is_native ? tile_in_place(tile, 0, (int64_t)dtype_size(step->dtype)) : NULL;
        char *buffer = tile_buffer(tile, instruction->buffer);
        apply_formula(tile, step, instruction, out ? out : buffer);
        if (!out) store(tile, working_dtype(step->dtype), buffer);
    } else {
        store(tile, working_dtype(step->dtype), run_step(tile, last));
    }
}

static void run_tiles(Tile *tile, int64_t first_column)
{
    const Plane *plane = tile->plane;
    int64_t capacity = TILE_BYTES / tile->schedule->element_size,
            row_bytes = (plane->columns - first_column) * tile->schedule->element_size;
    int64_t rows = plane->rows == 1 || row_bytes >= LONG_ROW_BYTES ? 1 : TILE_BYTES / row_bytes;
    for (tile->row = 0; tile->row < plane->rows; tile->row += rows) {
        tile->rows = min_i64(plane->rows - tile->row, rows);
        for (tile->column = first_column; tile->column < plane->columns; tile->column += capacity) {
            tile->columns = min_i64(plane->columns - tile->column, capacity);
            run_tile(tile);
        }
    }
}

bool pointwise_compute(const Schedule *schedule, const Plane *plane, Worker *worker)
{
    int64_t done = 0;
    if (schedule->is_uniform && !pointwise_run_compiled(schedule, plane, worker, &done)) return false;
    if (done == plane->columns) return true;
    Tile tile;
    tile.schedule = schedule;
    tile.plane = plane;
    tile.kernels = worker->kernels;
    tile.buffers = worker_scratch(worker, SCRATCH_POINTWISE, schedule->buffer_count, BUFFER_STEP);
    if (!tile.buffers) return false;
    for (int s = 0; s < schedule->program->count; s++) {
        if (!schedule->instructions[s].is_vector) continue;
        set_constant(&tile.vectors[s], &schedule->program->steps[s]);
        tile.results[s] = (FormulaInput){&tile.vectors[s], 0};
    }
    run_tiles(&tile, done);
    return true;
}

static bool compute_plane(const Plane *plane, Worker *worker)
{
    return pointwise_compute(plane->context, plane, worker);
}

bool cpu_pointwise(Backend *self, const Launch *launch, const PointwiseProgram *program, Error *err)
{
    Schedule schedule;
    pointwise_plan(&schedule, machine_of(self)->kernels, program);
    Walk walk = {.visit = compute_plane,
                 .context = &schedule,
                 .rank = launch->operands->rank,
                 .leader = launch->operands,
                 .tracks_lanes = schedule.may_fault,
                 .cost = program->count / 2};
    return walk_launch(self, launch, &walk, err);
}

static bool copy_plane(const Plane *plane, Worker *worker)
{
    int64_t size = (int64_t)dtype_size(plane->launch->operands->dtype);
    grid_copy(worker->kernels, &plane->grids[0], &plane->grids[1], plane->rows, plane->columns, size);
    return true;
}

bool cpu_copy(Backend *self, const Launch *launch, Error *err)
{
    const Operand *out = &launch->operands[0], *in = &launch->operands[1];
    Walk walk = {.visit = copy_plane, .rank = out->rank, .leader = out, .transposes = true};
    if (out->dtype == in->dtype) return walk_launch(self, launch, &walk, err);
    PointwiseProgram program;
    program.count = 2;
    program.steps[0] = (PointwiseStep){.op = POINTWISE_LOAD, .dtype = in->dtype, .inputs = {1}};
    program.steps[1] = (PointwiseStep){.op = POINTWISE_CAST, .dtype = out->dtype, .inputs = {0}};
    return cpu_pointwise(self, launch, &program, err);
}
