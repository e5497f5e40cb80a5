#include "cpu/packing.h"

#include <string.h>

#include "base/cache_quota.h"
#include "base/meter.h"

/* A program may slice a weight anew at every step, so what is kept for one storage is bounded: in number, and in
 * size, as a multiple of the packed size of the largest view or of the stretch of memory that the views cover. */
enum { MAX_KEPT = 128, MAX_GROWTH = 4 };

typedef struct {
    Derived derived;
    const Packing *packing;
    const KernelSet *kernels;
    Matrix source;
    size_t bytes;
    char *panels;
    CacheQuota *quota; /* What it counts against, rather than the meter of whichever batch made it. */
} Packed;

Matrix panel_layout(const KernelSet *kernels, DType dtype, void *memory, int64_t depth, int64_t columns)
{
    Matrix panel = matrix_dense(working_dtype(dtype), memory, depth, columns);
    int64_t width = real_kernels(kernels, dtype)->width;
    panel.row_step = ((columns + width - 1) & -width) * panel.step;
    return panel;
}

Matrix packed_panel(const KernelSet *kernels, const char *packed, const Matrix *right, int64_t column)
{
    int64_t columns = min_i64(right->columns - column, real_kernels(kernels, right->dtype)->panel_width);
    const char *start = packed + column * right->rows * dtype_size(working_dtype(right->dtype));
    return panel_layout(kernels, right->dtype, (char *)start, right->rows, columns);
}

size_t packed_bytes(const KernelSet *kernels, const Matrix *right)
{
    size_t bytes;
    int64_t row_bytes = panel_layout(kernels, right->dtype, NULL, 0, right->columns).row_step;
    return __builtin_mul_overflow(right->rows, row_bytes, &bytes) ? SIZE_MAX : bytes;
}

static void pack_columns(const Worker *worker, char *packed, const Matrix *right, int64_t begin, int64_t end)
{
    const KernelSet *kernels = worker->kernels;
    for (int64_t column = begin; column < end; column += real_kernels(kernels, right->dtype)->panel_width) {
        Matrix panel = packed_panel(kernels, packed, right, column);
        Matrix source = matrix_part(right, 0, column, panel.rows, panel.columns);
        /* Convolutions multiply the padding too, where a subnormal left in memory would be slow. */
        if (panel.row_step > panel.columns * panel.step) memset(panel.data, 0, panel.rows * panel.row_step);
        matrix_copy(kernels, &panel, &source);
    }
}

static const Packing float_panels = {packed_bytes, pack_columns};

const char *pack_in_scratch(Worker *worker, int slot, const Matrix *right)
{
    char *packed = worker_scratch(worker, slot, 1, packed_bytes(worker->kernels, right));
    if (packed) pack_columns(worker, packed, right, 0, right->columns);
    return packed;
}

static void destroy_packed(Derived *derived)
{
    Packed *packed = (Packed *)derived;
    Meter *meter = meter_swap(NULL);
    cache_quota_give_back(packed->quota, packed->bytes);
    mem_free(packed->panels);
    mem_free(packed);
    meter_swap(meter);
}

static const Packed *next_packed(const Derived *derived)
{
    while (derived && derived->destroy != destroy_packed)
        derived = derived->next;
    return (const Packed *)derived;
}

static const Packed *find_packed(Derived *const *list, const Packing *packing, const KernelSet *kernels,
                                 const Matrix *right)
{
    for (const Packed *kept = next_packed(derived_first(list)); kept; kept = next_packed(kept->derived.next)) {
        const Matrix *source = &kept->source;
        if (source->data == right->data && kept->packing == packing && kept->kernels == kernels &&
            source->dtype == right->dtype && source->rows == right->rows && source->columns == right->columns &&
            source->row_step == right->row_step && source->step == right->step)
            return kept;
    }
    return NULL;
}

static int64_t end_address(const Matrix *matrix)
{
    return (intptr_t)(matrix_row(matrix, matrix->rows - 1) + (matrix->columns - 1) * matrix->step);
}

static bool has_room(Derived *const *list, const Matrix *right, size_t bytes)
{
    int64_t low = (intptr_t)right->data, high = end_address(right);
    size_t total = bytes, largest = bytes;
    int count = 0;
    for (const Packed *kept = next_packed(derived_first(list)); kept; kept = next_packed(kept->derived.next)) {
        low = min_i64(low, (intptr_t)kept->source.data);
        high = max_i64(high, end_address(&kept->source));
        if (kept->bytes > largest) largest = kept->bytes;
        total += kept->bytes;
        count++;
    }
    return count < MAX_KEPT && (total / MAX_GROWTH <= largest || total / MAX_GROWTH <= (size_t)(high - low));
}

static bool pack_panels(const void *job, Worker *worker, int64_t begin, int64_t end)
{
    const Packed *packed = job;
    packed->packing->pack(worker, packed->panels, &packed->source, begin * PACKED_COLUMNS,
                          min_i64(end * PACKED_COLUMNS, packed->source.columns));
    return true;
}

static void fill_packed(Machine *machine, const Packed *packed)
{
    int64_t parts = divide_up(packed->source.columns, PACKED_COLUMNS);
    machine_split(machine, pack_panels, packed, parts, (double)packed->bytes);
}

static Packed *allocate_packed(CacheQuota *quota, size_t bytes)
{
    if (!cache_quota_take(quota, bytes)) return NULL;
    Error ignored;
    char *panels = mem_aligned(bytes, &ignored);
    Packed *packed = panels ? mem_alloc(1, sizeof *packed, &ignored) : NULL;
    if (packed) {
        *packed = (Packed){.derived.destroy = destroy_packed, .bytes = bytes, .panels = panels, .quota = quota};
    } else {
        mem_free(panels);
        cache_quota_give_back(quota, bytes);
    }
    return packed;
}

static Packed *new_packed(const Packing *packing, Machine *machine, const Matrix *right, size_t bytes)
{
    Meter *meter = meter_swap(NULL);
    Packed *packed = allocate_packed(meter ? meter->caches : NULL, bytes);
    meter_swap(meter);
    if (!packed) return NULL;
    packed->packing = packing;
    packed->kernels = machine->kernels;
    packed->source = *right;
    fill_packed(machine, packed);
    return packed;
}

static const char *keep_as(const Packing *packing, Machine *machine, Derived **list, const Matrix *right)
{
    const Packed *kept = find_packed(list, packing, machine->kernels, right);
    if (kept) return kept->panels;
    size_t bytes = packing->bytes(machine->kernels, right);
    Packed *packed = has_room(list, right, bytes) ? new_packed(packing, machine, right, bytes) : NULL;
    if (!packed) return NULL;
    kept = find_packed(list, packing, machine->kernels, right); /* Another thread may have been doing the same. */
    if (kept) {
        destroy_packed(&packed->derived);
        return kept->panels;
    }
    derived_add(list, &packed->derived);
    return packed->panels;
}

const char *pack_and_keep(Machine *machine, Derived **list, const Matrix *right)
{
    return keep_as(&float_panels, machine, list, right);
}

const char *pack_as(const Packing *packing, Machine *machine, Derived **list, int slot, const Matrix *right)
{
    const char *kept = list ? keep_as(packing, machine, list, right) : NULL;
    if (kept) return kept;
    Packed passing = {.packing = packing, .source = *right, .bytes = packing->bytes(machine->kernels, right)};
    passing.panels = worker_scratch(machine->workers, slot, 1, passing.bytes);
    if (passing.panels) fill_packed(machine, &passing);
    return passing.panels;
}
