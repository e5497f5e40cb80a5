/* Running sums, products and extremes. As in PyTorch, floats run as float64 and are rounded as they are stored. */
#include "cpu/combine.h"
#include "cpu/entries.h"
#include "cpu/matrix.h"

static void scan_reals(double *values, int64_t count, Combine combine)
{
    for (int64_t i = 1; i < count; i++)
        values[i] = combine_reals(combine, values[i - 1], values[i]);
}

/* The usual cases, without copies. Minus zero changes no sum. */
static void accumulate_floats(Matrix out, Matrix in, bool multiplies)
{
    double running = multiplies ? 1.0 : -0.0;
    for (int64_t i = 0; i < in.columns; i++) {
        double value = *(const float *)(in.data + i * in.step);
        running = multiplies ? running * value : running + value;
        *(float *)(out.data + i * out.step) = (float)running;
    }
}

static void lead_floats(Matrix out, Matrix indices, Matrix in, bool greatest)
{
    float best = 0;
    for (int64_t i = 0, leader = 0; i < in.columns; i++) {
        float value = *(const float *)(in.data + i * in.step);
        if (i == 0 || isnan(value) || (greatest ? value >= best : value <= best)) {
            best = value;
            leader = i;
        }
        *(float *)(out.data + i * out.step) = best;
        *(int64_t *)(indices.data + i * indices.step) = leader;
    }
}

static void scan_integers(int64_t *values, int64_t count, Combine combine)
{
    for (int64_t i = 0, running = combine == COMBINE_PRODUCT; i < count; i++)
        values[i] = running = combine == COMBINE_PRODUCT ? int_mul(running, values[i]) : int_add(running, values[i]);
}

/* Whether element i takes the lead from the running extreme before it. */
static bool overtakes(const Matrix *running, int64_t i, bool greatest)
{
    if (running->dtype == DTYPE_INT64) {
        const int64_t *values = (const int64_t *)running->data;
        return greatest ? values[i] >= values[i - 1] : values[i] <= values[i - 1];
    }
    const double *values = (const double *)running->data;
    return isnan(values[i]) || (greatest ? values[i] >= values[i - 1] : values[i] <= values[i - 1]);
}

static void scan_extremes(const Matrix *running, const Matrix *indices, bool greatest)
{
    int64_t leader = 0;
    for (int64_t i = 0; i < running->columns; i++) {
        char *value = running->data + i * running->step;
        if (i == 0 || overtakes(running, i, greatest))
            leader = i;
        else
            memcpy(value, value - running->step, sizeof(int64_t));
        *(int64_t *)(indices->data + i * indices->step) = leader;
    }
}

static bool scan_plane(const Plane *plane, Worker *worker)
{
    Combine combine = *(const Combine *)plane->context;
    for (int64_t r = 0; r < plane->rows; r++) {
        Matrix out = plane_vector(plane, 0, r), in = plane_vector(plane, plane->launch->operand_count - 1, r);
        if (combine != COMBINE_LOGSUMEXP && in.dtype == DTYPE_FLOAT32 && out.dtype == in.dtype) {
            if (plane->launch->operand_count == 3)
                lead_floats(out, plane_vector(plane, 1, r), in, combine == COMBINE_MAX);
            else
                accumulate_floats(out, in, combine == COMBINE_PRODUCT);
            continue;
        }
        bool is_float = dtype_is_float(in.dtype);
        Matrix running = stage_output(worker, 0, &out, is_float ? DTYPE_FLOAT64 : DTYPE_INT64);
        if (!running.data) return false;
        matrix_copy(worker->kernels, &running, &in);
        if (plane->launch->operand_count == 3) {
            Matrix indices = plane_vector(plane, 1, r);
            scan_extremes(&running, &indices, combine == COMBINE_MAX);
        } else if (is_float) {
            scan_reals((double *)running.data, running.columns, combine);
        } else {
            scan_integers((int64_t *)running.data, running.columns, combine);
        }
        commit_output(worker, &out, &running);
    }
    return true;
}

bool cpu_scan(Backend *self, const Launch *launch, Combine combine, Error *err)
{
    Walk walk = {
        .visit = scan_plane, .context = &combine, .rank = launch->operands->rank - 1, .one_column = true, .cost = 8};
    return walk_launch(self, launch, &walk, err);
}
