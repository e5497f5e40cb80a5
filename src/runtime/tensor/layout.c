#include "runtime/tensor/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

/* Keeps every product of a size, a stride and an element's width within 64 bits. */
#define MAX_NUMEL ((int64_t)1 << 56)

bool layout_check_sizes(const Layout *layout, Error *err)
{
    int64_t numel = 1;
    for (int d = 0; d < layout->rank; d++) {
        if (layout->size[d] < 0) return error_set(err, "a size cannot be negative: %s", layout_describe(layout).text);
        if (__builtin_mul_overflow(numel, max_i64(layout->size[d], 1), &numel) || numel > MAX_NUMEL)
            return error_set(err, "a tensor of shape %s is too large", layout_describe(layout).text);
    }
    return true;
}

int64_t layout_span(const Layout *layout)
{
    int64_t span = 1;
    for (int d = 0; d < layout->rank; d++) {
        if (layout->size[d] == 0) return 0;
        span += (layout->size[d] - 1) * layout->stride[d];
    }
    return span;
}

bool layout_is_contiguous(const Layout *layout)
{
    int64_t expected = 1;
    for (int d = layout->rank - 1; d >= 0; d--) {
        if (layout->size[d] != 1 && layout->stride[d] != expected) return layout_numel(layout) == 0;
        expected *= layout->size[d];
    }
    return true;
}

bool layout_is_dense(const Layout *layout)
{
    int64_t numel = layout_numel(layout);
    for (int64_t covered = 1; covered < numel;) {
        int d = 0;
        while (d < layout->rank && (layout->size[d] == 1 || layout->stride[d] != covered))
            d++;
        if (d == layout->rank) return false;
        covered *= layout->size[d];
    }
    return true;
}

bool layout_same_sizes(const Layout *a, const Layout *b)
{
    if (a->rank != b->rank) return false;
    for (int d = 0; d < a->rank; d++) {
        if (a->size[d] != b->size[d]) return false;
    }
    return true;
}

void layout_make_contiguous(Layout *layout)
{
    uint64_t stride = 1; /* Unsigned, because the sizes may not have been checked yet. */
    for (int d = layout->rank - 1; d >= 0; d--) {
        layout->stride[d] = (int64_t)stride;
        stride *= (uint64_t)max_i64(layout->size[d], 1);
    }
    layout->offset = 0;
}

/* Positive if dimension `a` belongs outside `b`, negative if inside, and 0 if no input tells. */
static int compare_dimensions(const Layout *const *inputs, int count, int a, int b)
{
    for (int i = 0; i < count; i++) {
        const Layout *input = inputs[i];
        if (input->stride[a] == 0 || input->stride[b] == 0) continue;
        if (input->stride[a] != input->stride[b]) return input->stride[a] > input->stride[b] ? 1 : -1;
        if (input->size[a] > input->size[b]) return 1;
    }
    return 0;
}

void layout_order_like(Layout *result, const Layout *const *inputs, int count)
{
    int order[MAX_RANK]; /* Innermost first. */
    for (int i = 0; i < result->rank; i++)
        order[i] = result->rank - 1 - i;
    for (int i = 1; i < result->rank; i++) {
        for (int moving = i, other = i - 1; other >= 0; other--) {
            int comparison = compare_dimensions(inputs, count, order[other], order[moving]);
            if (comparison < 0) break;
            if (comparison == 0) continue;
            int swapped = order[other];
            order[other] = order[moving];
            order[moving] = swapped;
            moving = other;
        }
    }
    uint64_t stride = 1;
    for (int i = 0; i < result->rank; i++) {
        result->stride[order[i]] = (int64_t)stride;
        stride *= (uint64_t)max_i64(result->size[order[i]], 1);
    }
    result->offset = 0;
}

bool layout_insert(Layout *layout, int dim, int64_t size, int64_t stride, Error *err)
{
    if (layout->rank == MAX_RANK) return error_set(err, "a tensor can have at most %d dimensions", MAX_RANK);
    for (int d = layout->rank++; d > dim; d--) {
        layout->size[d] = layout->size[d - 1];
        layout->stride[d] = layout->stride[d - 1];
    }
    layout->size[dim] = size;
    layout->stride[dim] = stride;
    return true;
}

void layout_remove(Layout *layout, int dim)
{
    layout_move(layout, dim, layout->rank - 1);
    layout->rank--;
}

void layout_move(Layout *layout, int from, int to)
{
    int64_t size = layout->size[from], stride = layout->stride[from];
    for (int d = from, step = from < to ? 1 : -1; d != to; d += step) {
        layout->size[d] = layout->size[d + step];
        layout->stride[d] = layout->stride[d + step];
    }
    layout->size[to] = size;
    layout->stride[to] = stride;
}

bool layout_broadcast(Layout *shape, const Layout *other, Error *err)
{
    for (int back = 1; back <= shape->rank && back <= other->rank; back++) {
        int64_t a = shape->size[shape->rank - back], b = other->size[other->rank - back];
        if (a != b && a != 1 && b != 1) {
            return error_set(err, "shapes %s and %s cannot be broadcast together: %" PRId64 " is not %" PRId64,
                             layout_describe(shape).text, layout_describe(other).text, a, b);
        }
    }
    while (shape->rank < other->rank) {
        if (!layout_insert(shape, 0, 1, 0, err)) return false;
    }
    for (int back = 1; back <= other->rank; back++) {
        int64_t *size = &shape->size[shape->rank - back];
        if (*size == 1) *size = other->size[other->rank - back];
    }
    return true;
}

bool layout_expand(Layout *layout, const Layout *shape, Error *err)
{
    int added = shape->rank - layout->rank;
    bool fits = added >= 0;
    for (int d = 0; fits && d < layout->rank; d++)
        fits = layout->size[d] == 1 || layout->size[d] == shape->size[d + added];
    if (!fits) {
        return error_set(err, "shape %s cannot be broadcast to %s", layout_describe(layout).text,
                         layout_describe(shape).text);
    }
    for (int d = shape->rank - 1; d >= 0; d--) {
        bool kept = d >= added && layout->size[d - added] == shape->size[d];
        layout->stride[d] = kept ? layout->stride[d - added] : 0;
        layout->size[d] = shape->size[d];
    }
    layout->rank = shape->rank;
    return true;
}

bool layout_view(const Layout *layout, Layout *shape)
{
    if (layout_is_contiguous(layout)) {
        layout_make_contiguous(shape);
        shape->offset = layout->offset;
        return true;
    }
    /* Each run of dimensions that steps evenly through memory must be covered by whole new dimensions. */
    int next = shape->rank - 1;
    for (int d = layout->rank - 1; d >= 0;) {
        int64_t stride = layout->stride[d], length = layout->size[d];
        for (d--; d >= 0 && (layout->size[d] == 1 || layout->stride[d] == length * stride); d--)
            length *= layout->size[d];
        int64_t covered = 1;
        for (; next >= 0 && (covered < length || shape->size[next] == 1); next--) {
            shape->stride[next] = covered * stride;
            covered *= shape->size[next];
        }
        if (covered != length) return false;
    }
    shape->offset = layout->offset;
    return next < 0;
}

/* Inlined for each width, since a copy of a known size is one instruction. */
static inline char *gather_row(char *to, const char *from, int64_t count, int64_t stride, size_t width)
{
    for (int64_t i = 0; i < count; i++, to += width)
        memcpy(to, from + i * stride * (int64_t)width, width);
    return to;
}

/* Copies the dimensions from `dim` on, and returns the end of what it wrote. */
static char *gather(char *to, const char *from, const Layout *layout, int dim, size_t width)
{
    int64_t count = layout->size[dim], stride = layout->stride[dim];
    if (dim < layout->rank - 1) {
        for (int64_t i = 0; i < count; i++)
            to = gather(to, from + i * stride * (int64_t)width, layout, dim + 1, width);
        return to;
    }
    if (stride == 1) return mempcpy(to, from, count * width);
    if (width == 1) return gather_row(to, from, count, stride, 1);
    if (width == 2) return gather_row(to, from, count, stride, 2);
    if (width == 4) return gather_row(to, from, count, stride, 4);
    return gather_row(to, from, count, stride, width);
}

void layout_gather(const Layout *layout, size_t width, const char *first, char *to)
{
    size_t bytes = layout_numel(layout) * width;
    if (bytes == 0) return;
    if (layout_is_contiguous(layout)) {
        memcpy(to, first, bytes);
    } else {
        gather(to, first, layout, 0, width);
    }
}

bool dim_wrap(int64_t dim, int rank, int *wrapped, Error *err)
{
    int limit = rank > 0 ? rank : 1;
    *wrapped = 0;
    if (dim < -limit || dim >= limit)
        return error_set(err, "dimension %" PRId64 " is out of range: expected %d to %d", dim, -limit, limit - 1);
    *wrapped = (int)(dim < 0 ? dim + limit : dim);
    return true;
}

ShapeText layout_describe(const Layout *layout)
{
    enum { LONGEST_ITEM = sizeof ", -9223372036854775808, ...]" };
    ShapeText shape = {"["};
    size_t length = 1;
    int d = 0;
    for (; d < layout->rank && length + LONGEST_ITEM < sizeof shape.text; d++)
        length += snprintf(shape.text + length, LONGEST_ITEM, "%s%" PRId64, d > 0 ? ", " : "", layout->size[d]);
    snprintf(shape.text + length, sizeof shape.text - length, "%s]", d < layout->rank ? ", ..." : "");
    return shape;
}

bool layout_is_row_major(const Layout *layout)
{
    int64_t inner = 0;
    for (int d = layout->rank - 1; d >= 0; d--) {
        if (layout->size[d] == 1 || layout->stride[d] == 0) continue;
        if (layout->stride[d] <= inner) return false;
        inner = layout->stride[d];
    }
    return true;
}
