/* Kernels whose addresses come from data: gather, scatter and nonzero. */
#include "cpu/combine.h"
#include "cpu/entries.h"
#include "cpu/matrix.h"
#include "runtime/tensor/layout.h"

enum { FIRST_INDEX = 2, BATCH = 128, VECTOR_ROW = 8 };

typedef struct {
    bool scatters, wrap;
    Combine combine;
} Indexing;

/* Operand 1 of a gather and operand 0 of a scatter are indexed. The other one is plain. */
static int indexed_operand(const Plane *plane)
{
    return ((const Indexing *)plane->context)->scatters ? 0 : 1;
}

/* Positions down a column of a plane, or along a row. */
typedef struct {
    int64_t row, column, count;
    bool is_row;
} Line;

static Grid line_grid(const Grid *grid, const Line *line)
{
    if (!line->is_row) return grid_from(grid, line->row, line->column);
    return (Grid){.data = grid_at(grid, line->row, line->column), .row_step = grid->step};
}

/* The addresses that the indices along a line select; NULL for those out of range. Returns whether there are none. */
static bool resolve(const Plane *plane, const Line *line, char **addresses)
{
    const Operand *indexed = &plane->launch->operands[indexed_operand(plane)];
    int index_count = plane->launch->operand_count - FIRST_INDEX, first_dim = indexed->rank - index_count;
    bool wrap = ((const Indexing *)plane->context)->wrap, all_valid = true;
    Grid bases = line_grid(&plane->grids[indexed_operand(plane)], line);
    for (int64_t i = 0; i < line->count; i++)
        addresses[i] = grid_row(&bases, i);
    for (int which = 0; which < index_count; which++) {
        Grid indices = line_grid(&plane->grids[FIRST_INDEX + which], line);
        int64_t size = operand_sizes(indexed, plane->lane)[first_dim + which];
        int64_t step = operand_strides(indexed, plane->lane)[first_dim + which] * (int64_t)dtype_size(indexed->dtype);
        for (int64_t i = 0; i < line->count; i++) {
            int64_t index = *(const int64_t *)grid_row(&indices, i), wrapped = wrap && index < 0 ? index + size : index;
            if (wrapped >= 0 && wrapped < size) {
                if (addresses[i]) addresses[i] += wrapped * step;
                continue;
            }
            plane_fault(plane, line->row + (line->is_row ? 0 : i), (Fault){FAULT_INDEX, which, index, size});
            addresses[i] = NULL;
            all_valid = false;
        }
    }
    return all_valid;
}

static void combine_element(DType dtype, Combine combine, char *target, const char *value)
{
    if (dtype == DTYPE_FLOAT32) {
        *(float *)target = (float)combine_reals(combine, *(float *)target, *(const float *)value);
    } else if (dtype_is_float(dtype)) {
        double result = combine_reals(combine, element_load_float(dtype, target), element_load_float(dtype, value));
        element_store_float(dtype, target, result);
    } else {
        int64_t result = combine_integers(combine, element_load_int(dtype, target), element_load_int(dtype, value));
        element_store_int(dtype, target, result);
    }
}

/* What the gradients of gathers, embeddings and pooling come to. */
static void add_floats(const KernelSet *kernels, Grid to, Grid from, int64_t rows, int64_t columns)
{
    if (columns >= VECTOR_ROW && to.step == sizeof(float) && from.step == sizeof(float)) {
        for (int64_t r = 0; r < rows; r++) {
            FormulaInput terms[3] = {{grid_row(&to, r), 1}, {grid_row(&from, r), 1}};
            kernels->float32->formulas[POINTWISE_add](grid_row(&to, r), terms, columns);
        }
        return;
    }
    for (int64_t r = 0; columns == 1 && r < rows; r++)
        *(float *)grid_row(&to, r) += *(const float *)grid_row(&from, r);
    for (int64_t r = 0; columns > 1 && r < rows; r++) {
        char *target = grid_row(&to, r);
        const char *source = grid_row(&from, r);
        for (int64_t c = 0; c < columns; c++)
            *(float *)(target + c * to.step) += *(const float *)(source + c * from.step);
    }
}

static void transfer(const Plane *plane, const KernelSet *kernels, const Grid *indexed, const Grid *plain, int64_t rows,
                     int64_t columns)
{
    const Indexing *indexing = plane->context;
    DType dtype = plane->launch->operands->dtype;
    if (!indexing->scatters) {
        kernels->move(plain, indexed, rows, columns, (int64_t)dtype_size(dtype));
    } else if (indexing->combine == COMBINE_ASSIGN) {
        kernels->move(indexed, plain, rows, columns, (int64_t)dtype_size(dtype));
    } else if (indexing->combine == COMBINE_SUM && dtype == DTYPE_FLOAT32) {
        add_floats(kernels, *indexed, *plain, rows, columns);
    } else {
        for (int64_t r = 0; r < rows; r++)
            for (int64_t c = 0; c < columns; c++)
                combine_element(dtype, indexing->combine, grid_at(indexed, r, c), grid_at(plain, r, c));
    }
}

/* Short rows all over a large table are fetched together, rather than waited for in turn.
 * GCC would drop a call to it, as one without effects. */
static inline __attribute__((always_inline)) void fetch_rows(char *const *addresses, int64_t count, int64_t span)
{
    enum { CACHE_LINE = 64, SHORT_ROW = 4 * CACHE_LINE };
    for (int64_t i = 0; span < SHORT_ROW && i < count; i++) {
        for (int64_t at = 0; at < span; at += CACHE_LINE)
            __builtin_prefetch(addresses[i] + at);
        __builtin_prefetch(addresses[i] + span);
    }
}

/* Each position on a line of a column stands for its whole row. */
static void transfer_line(const Plane *plane, const KernelSet *kernels, const Line *line)
{
    char *addresses[BATCH];
    bool all_valid = resolve(plane, line, addresses);
    int64_t columns = line->is_row ? 1 : plane->columns;
    Grid indexed = {.table = addresses, .step = plane->grids[indexed_operand(plane)].step};
    Grid plain = line_grid(&plane->grids[1 - indexed_operand(plane)], line);
    if (all_valid) {
        if (!line->is_row) fetch_rows(addresses, line->count, (columns - 1) * indexed.step);
        transfer(plane, kernels, &indexed, &plain, line->count, columns);
        return;
    }
    for (int64_t i = 0; i < line->count; i++) {
        Grid one_indexed = grid_from(&indexed, i, 0), one_plain = grid_from(&plain, i, 0);
        if (addresses[i]) transfer(plane, kernels, &one_indexed, &one_plain, 1, columns);
    }
}

/* Where every row picks the same columns, their addresses are worked out once. False if an index is out of range. */
static bool gather_columns(const Plane *plane, const KernelSet *kernels)
{
    for (int64_t c = 0; c < plane->columns; c += BATCH) {
        char *addresses[BATCH];
        Line line = {0, c, min_i64(plane->columns - c, BATCH), true};
        if (!resolve(plane, &line, addresses)) return false;
        for (; line.row < plane->rows; line.row++) {
            Grid indexed = {.table = addresses, .offset = line.row * plane->grids[1].row_step};
            Grid plain = line_grid(&plane->grids[0], &line);
            transfer(plane, kernels, &indexed, &plain, line.count, 1);
        }
    }
    return true;
}

static bool index_plane(const Plane *plane, Worker *worker)
{
    bool whole_rows = true, whole_columns = indexed_operand(plane) == 1 && !plane->grids[1].table;
    for (int i = FIRST_INDEX; i < plane->launch->operand_count; i++) {
        whole_rows &= plane->grids[i].step == 0;
        whole_columns &= plane->grids[i].row_step == 0 && !plane->grids[i].table;
    }
    if (whole_rows) {
        for (int64_t r = 0; r < plane->rows; r += BATCH)
            transfer_line(plane, worker->kernels, &(Line){r, 0, min_i64(plane->rows - r, BATCH), false});
        return true;
    }
    if (whole_columns && gather_columns(plane, worker->kernels)) return true;
    for (int64_t r = 0; r < plane->rows; r++)
        for (int64_t c = 0; c < plane->columns; c += BATCH)
            transfer_line(plane, worker->kernels, &(Line){r, c, min_i64(plane->columns - c, BATCH), true});
    return true;
}

static bool run_indexing(Backend *self, const Launch *launch, Indexing indexing, Error *err)
{
    int rank = launch->operands[indexing.scatters ? 1 : 0].rank;
    Walk walk = {.visit = index_plane, .context = &indexing, .rank = rank, .tracks_lanes = true};
    return walk_launch(self, launch, &walk, err);
}

bool cpu_gather(Backend *self, const Launch *launch, bool wrap, Error *err)
{
    return run_indexing(self, launch, (Indexing){.wrap = wrap}, err);
}

bool cpu_scatter(Backend *self, const Launch *launch, Combine combine, bool wrap, Error *err)
{
    return run_indexing(self, launch, (Indexing){.scatters = true, .wrap = wrap, .combine = combine}, err);
}

static void list_nonzero(const Operand *out, const Operand *in, int lane)
{
    const int64_t *sizes = operand_sizes(in, lane), *strides = operand_strides(in, lane);
    const int64_t *out_strides = operand_strides(out, lane);
    int64_t *coordinates = (int64_t *)operand_data(out, lane), position[MAX_RANK] = {0}, offset = 0;
    const char *flags = operand_data(in, lane);
    for (int64_t found = 0; found < operand_sizes(out, lane)[0];) {
        if (flags[offset]) {
            for (int d = 0; d < in->rank; d++)
                coordinates[found * out_strides[0] + d * out_strides[1]] = position[d];
            found++;
        }
        int d = in->rank - 1;
        for (; d >= 0 && position[d] == sizes[d] - 1; d--) {
            offset -= position[d] * strides[d];
            position[d] = 0;
        }
        if (d < 0) return;
        position[d]++;
        offset += strides[d];
    }
}

bool cpu_nonzero(Backend *self, const Launch *launch, Error *err)
{
    (void)self;
    (void)err;
    for (int lane = 0; lane < launch->count; lane++)
        list_nonzero(&launch->operands[0], &launch->operands[1], lane);
    return true;
}
