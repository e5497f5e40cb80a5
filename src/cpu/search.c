/* Binary search. It probes as PyTorch does, which shows where a sequence holds NaN or is not sorted. */
#include "cpu/entries.h"
#include "cpu/matrix.h"

enum { SLOT_ORDERED, SLOT_VALUES };
enum { SEARCHES = 16 }; /* They go in step and without branches, so that their loads overlap. */

static inline __attribute__((always_inline)) bool is_past(DType dtype, const char *ordered, int64_t probe,
                                                          const char *values, int64_t i, bool right)
{
#define IS_PAST(Number)                                                     \
    (right ? ((const Number *)ordered)[probe] > ((const Number *)values)[i] \
           : ((const Number *)ordered)[probe] >= ((const Number *)values)[i])
    return dtype == DTYPE_FLOAT32 ? IS_PAST(float) : dtype == DTYPE_FLOAT64 ? IS_PAST(double) : IS_PAST(int64_t);
#undef IS_PAST
}

static inline __attribute__((always_inline)) void search_row(DType dtype, const Matrix *out, const Matrix *ordered,
                                                             const Matrix *values, bool right)
{
    for (int64_t first = 0; first < values->columns; first += SEARCHES) {
        int64_t count = min_i64(values->columns - first, SEARCHES), starts[SEARCHES], lengths[SEARCHES];
        for (int64_t i = 0; i < count; i++) {
            starts[i] = 0;
            lengths[i] = ordered->columns;
        }
        for (int64_t longest = ordered->columns; longest > 0; longest /= 2) {
            for (int64_t i = 0; i < count; i++) {
                int64_t half = lengths[i] >> 1, is_open = -(int64_t)(lengths[i] > 0);
                bool past = is_past(dtype, ordered->data, (starts[i] + half) & is_open, values->data, first + i, right);
                int64_t goes_on = ((int64_t)past - 1) & is_open;
                starts[i] += (half + 1) & goes_on;
                lengths[i] = (lengths[i] + goes_on) >> 1;
            }
        }
        for (int64_t i = 0; i < count; i++)
            *(int64_t *)(out->data + (first + i) * out->step) = starts[i];
    }
}

static bool search_plane(const Plane *plane, Worker *worker)
{
    bool right = *(const bool *)plane->context;
    for (int64_t r = 0; r < plane->rows; r++) {
        Matrix out = plane_vector(plane, 0, r), sequence = plane_vector(plane, 1, r), given = plane_vector(plane, 2, r);
        DType dtype = working_dtype(given.dtype);
        Matrix ordered = stage_input(worker, SLOT_ORDERED, &sequence, dtype);
        Matrix values = stage_input(worker, SLOT_VALUES, &given, dtype);
        if (!ordered.data || !values.data) return false;
        if (dtype == DTYPE_FLOAT32)
            search_row(DTYPE_FLOAT32, &out, &ordered, &values, right);
        else if (dtype == DTYPE_FLOAT64)
            search_row(DTYPE_FLOAT64, &out, &ordered, &values, right);
        else
            search_row(DTYPE_INT64, &out, &ordered, &values, right);
    }
    return true;
}

bool cpu_search(Backend *self, const Launch *launch, bool right, Error *err)
{
    Walk walk = {
        .visit = search_plane, .context = &right, .rank = launch->operands->rank - 1, .one_column = true, .cost = 8};
    return walk_launch(self, launch, &walk, err);
}
