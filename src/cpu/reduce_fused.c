/* A reduction of what an element-wise program gives. A block of that is computed, and is reduced while it is in the
 * cache by the kernels that would have reduced all of it. */
#include "cpu/entries.h"
#include "cpu/extremes.h"
#include "cpu/pointwise.h"

enum { VALUES, INDICES, BLOCK_BYTES = 24 << 10, MIN_COLUMNS = 16 };

typedef struct {
    Schedule schedule;
    Combine combine;
    int results; /* With indices, 2. */
    bool is_sum_of_two;
} Reduction;

/* Some positions, which are the rows of each operand's grid. */
typedef struct {
    const Plane *plane;
    const Reduction *reduction;
    const RealKernels *real;
    Grid grids[2 + EPILOGUE_MAX_OPERANDS];
    int64_t count, length, size;
} Positions;

static int64_t reduced_step(const Positions *positions, int operand)
{
    return plane_vector(positions->plane, operand, 0).step;
}

/* With `across`, the block has a column for each position, and otherwise a row. */
static bool compute_block(const Positions *positions, Worker *worker, int64_t first, int64_t count, bool across,
                          Grid *block)
{
    const Reduction *reduction = positions->reduction;
    Plane plane; /* Large, and filled as far as it is used. */
    plane.rows = across ? positions->length : count;
    plane.columns = across ? count : positions->length;
    *block = (Grid){worker_scratch(worker, 0, count * positions->length, positions->size),
                    .row_step = plane.columns * positions->size, .step = positions->size};
    plane.grids[0] = *block;
    bool is_one_row = !across;
    for (int i = reduction->results; i < positions->plane->launch->operand_count; i++) {
        Grid *grid = &plane.grids[1 + i - reduction->results];
        *grid = grid_from(&positions->grids[i], first, 0);
        grid->step = reduced_step(positions, i);
        is_one_row &= !grid->table && grid->row_step == grid->step * positions->length;
        if (across) *grid = (Grid){grid_row(grid, 0), .row_step = grid->step, .step = grid->row_step};
    }
    if (is_one_row) {
        plane.columns *= plane.rows;
        plane.rows = 1;
    }
    return block->data && pointwise_compute(&reduction->schedule, &plane, worker);
}

static void reduce_block_rows(const Positions *positions, const Grid *block, int64_t first, int64_t count)
{
    const Reduction *reduction = positions->reduction;
    Grid values = grid_from(&positions->grids[VALUES], first, 0);
    if (reduction->results == 1) {
        positions->real->reduce_rows(&values, block, count, positions->length, reduction->combine);
        return;
    }
    for (int64_t r = 0; r < count; r++) {
        int64_t index =
            positions->real->find_in_row(grid_row(block, r), positions->length, reduction->combine == COMBINE_MAX);
        *(int64_t *)grid_row(&positions->grids[INDICES], first + r) = index;
        memcpy(grid_row(&values, r), grid_at(block, r, index), positions->size);
    }
}

static void reduce_block_columns(const Positions *positions, const Grid *block, int64_t first, int64_t count)
{
    const Reduction *reduction = positions->reduction;
    char *values = grid_row(&positions->grids[VALUES], first);
    if (reduction->results == 1) {
        positions->real->reduce_columns(values, block->data, count, block->row_step, positions->length,
                                        reduction->combine);
        return;
    }
    Columns in = {block->data, .step = block->row_step, .columns = count, .length = (int32_t)positions->length};
    positions->real->find_in_columns(values, (int64_t *)grid_row(&positions->grids[INDICES], first), &in,
                                     reduction->combine == COMBINE_MAX);
}

/* Whether vectors should span positions: the results' are adjacent, and more operands' than lie along the reduction. */
static bool suits_columns(const Positions *positions)
{
    const Launch *launch = positions->plane->launch;
    int votes = positions->length < MIN_COLUMNS && positions->count > positions->length;
    for (int i = 0; i < launch->operand_count; i++) {
        const Grid *grid = &positions->grids[i];
        int64_t size = (int64_t)dtype_size(launch->operands[i].dtype);
        if (grid->table || (i < positions->reduction->results && grid->row_step != size)) return false;
        if (i < positions->reduction->results) continue;
        votes += 2 * (grid->row_step == size || grid->row_step == 0);
        votes -= 2 * (reduced_step(positions, i) == size || reduced_step(positions, i) == 0);
    }
    return votes > 0 && positions->count > 1;
}

static bool reduce_positions(const Positions *positions, Worker *worker)
{
    bool across = suits_columns(positions);
    int64_t most = divide_up(BLOCK_BYTES, positions->length * positions->size);
    if (across) most = round_up(most, 4 * (int64_t)MIN_COLUMNS);
    for (int64_t first = 0; first < positions->count; first += most) {
        int64_t count = min_i64(positions->count - first, most);
        Grid block;
        if (!compute_block(positions, worker, first, count, across, &block)) return false;
        (across ? reduce_block_columns : reduce_block_rows)(positions, &block, first, count);
    }
    return true;
}

static bool reduce_plane(const Plane *plane, Worker *worker)
{
    const Reduction *reduction = plane->context;
    if (reduction->is_sum_of_two && find_across(plane, worker, reduction->combine == COMBINE_MAX)) return true;
    DType dtype = plane->launch->operands[VALUES].dtype;
    Positions positions = {plane, reduction, .real = real_kernels(worker->kernels, dtype)};
    positions.length = plane_vector(plane, reduction->results, 0).columns;
    positions.size = (int64_t)dtype_size(dtype);
    bool is_list = plane->columns == 1;
    positions.count = is_list ? plane->rows : plane->columns;
    for (int64_t r = 0; r < (is_list ? 1 : plane->rows); r++) {
        for (int i = 0; i < plane->launch->operand_count; i++) {
            const Grid *grid = &plane->grids[i];
            positions.grids[i] = is_list ? *grid : (Grid){grid_row(grid, r), .row_step = grid->step};
        }
        if (!reduce_positions(&positions, worker)) return false;
    }
    return true;
}

/* The search kernels add two operands in registers. */
static bool adds_two_operands(const PointwiseProgram *program, const Launch *launch)
{
    return program->count == 3 && launch->operand_count == 4 && program->steps[2].op == POINTWISE_add;
}

bool cpu_reduce_fused(Backend *self, const Launch *launch, const PointwiseProgram *program, Combine combine,
                      bool with_indices, Error *err)
{
    Reduction reduction; /* Large, and filled as far as it is used. */
    pointwise_plan(&reduction.schedule, machine_of(self)->kernels, program);
    reduction.combine = combine;
    reduction.results = 1 + with_indices;
    reduction.is_sum_of_two = with_indices && adds_two_operands(program, launch);
    /* Any input may be broadcast, so the output's order is followed. */
    Walk walk = {.visit = reduce_plane,
                 .context = &reduction,
                 .rank = launch->operands->rank,
                 .leader = launch->operands,
                 .cost = program->count / 2};
    return walk_launch(self, launch, &walk, err);
}
