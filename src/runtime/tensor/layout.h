/* layout.h: the sizes and strides of one example's tensor, in elements. Strides are never negative. */
#pragma once

#include <string.h>

#include "base/error.h"

enum { MAX_RANK = 16 };

typedef struct {
    int rank;
    int64_t offset;
    int64_t size[MAX_RANK];
    int64_t stride[MAX_RANK];
} Layout;

static inline int64_t layout_numel(const Layout *layout)
{
    uint64_t numel = 1; /* Unsigned, because the other sizes of an empty tensor may overflow. */
    for (int d = 0; d < layout->rank; d++)
        numel *= (uint64_t)layout->size[d];
    return (int64_t)numel;
}

/* Cheaper than assignment, which would copy the unused dimensions too. */
static inline void layout_copy(Layout *to, const Layout *from)
{
    to->rank = from->rank;
    to->offset = from->offset;
    for (int d = 0; d < from->rank; d++) {
        to->size[d] = from->size[d];
        to->stride[d] = from->stride[d];
    }
}

/* As tables hold it: sizes, then strides. */
static inline void layout_store(const Layout *layout, int64_t *shape)
{
    for (int d = 0; d < layout->rank; d++) {
        shape[d] = layout->size[d];
        shape[layout->rank + d] = layout->stride[d];
    }
}

/* For a few numbers, which are not worth a call: sizes and strides, so `width` is even. */
static inline bool shapes_equal(const int64_t *a, const int64_t *b, int width)
{
    int64_t differences = 0;
    for (int i = 0; i < width; i += 2)
        differences |= (a[i] ^ b[i]) | (a[i + 1] ^ b[i + 1]);
    return differences == 0;
}

/* Whether a table's rows, of `width` numbers each, are not all the same. */
static inline bool table_rows_differ(const int64_t *rows, size_t count, int width)
{
    return count > 1 && memcmp(rows, rows + width, (count - 1) * width * sizeof *rows) != 0;
}

bool layout_check_sizes(const Layout *layout, Error *err); /* None negative, and their product in range. */
int64_t layout_span(const Layout *layout);                 /* Elements from its first to past its last. */
bool layout_is_contiguous(const Layout *layout);
bool layout_is_row_major(const Layout *layout); /* Its strides fall, gaps and broadcasting aside. */
bool layout_is_dense(const Layout *layout);     /* Contiguous under some order of its dimensions. */
bool layout_same_sizes(const Layout *a, const Layout *b);
void layout_make_contiguous(Layout *layout);
/* Dense strides for `result` in the order that PyTorch infers from inputs already expanded to its sizes. */
void layout_order_like(Layout *result, const Layout *const *inputs, int count);

bool layout_insert(Layout *layout, int dim, int64_t size, int64_t stride, Error *err);
void layout_remove(Layout *layout, int dim);
void layout_move(Layout *layout, int from, int to);
bool layout_broadcast(Layout *shape, const Layout *other, Error *err); /* Widens shape's sizes to cover both. */
bool layout_expand(Layout *layout, const Layout *shape, Error *err);   /* To shape's sizes, with strides of 0. */
bool layout_view(const Layout *layout, Layout *shape); /* Gives `shape` strides over the same elements, if any do. */
/* Copies elements of `width` bytes in host memory into row-major order. Here strides may be negative. */
void layout_gather(const Layout *layout, size_t width, const char *first, char *to);

/* Counts a negative `dim` from the end. A 0-d tensor accepts 0 and -1. */
bool dim_wrap(int64_t dim, int rank, int *wrapped, Error *err);

typedef struct {
    char text[160];
} ShapeText;
ShapeText layout_describe(const Layout *layout); /* "[2, 3]" */
