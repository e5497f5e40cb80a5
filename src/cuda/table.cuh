/* table.cuh: a launch's operands, in the form that kernels read.
 * The operands' leading dimensions, which they share, are "outer": each position in them is a row. What each operand
 * has at a row is a Slice. A row is cut into parts, and one part of one row is an Item, the unit of work. Items are
 * numbered across all lanes, so one launch serves lanes of any sizes and no thread works on padding.
 *
 * A table has a record for each lane, or a single one if the lanes are evenly spaced and so can be one more outer
 * dimension. Its words are, in order:
 *   the kernel's own prefix
 *   each record's address of each operand
 *   if shapes differ, the number of each record's first item, then the count of all
 *   each record's shape, or one for all: the parts in a row; a size and a stride for each inner dimension of each
 *     operand; then for each outer dimension, innermost first, a size and each operand's stride
 * Strides are in bytes. */
#pragma once

#include "cuda/element.cuh"

constexpr int MAX_OPERANDS = POINTWISE_MAX_INPUTS + 1;
static_assert(MAX_OPERANDS >= MAX_RANK + 2, "a gather may have an index for each dimension");

struct Slice {
    char *data;
    const int64_t *dims;
    int rank;
    DType dtype;

    HOST_DEVICE int64_t size(int d) const
    {
        return dims[2 * d];
    }

    HOST_DEVICE int64_t stride(int d) const
    {
        return dims[2 * d + 1];
    }

    HOST_DEVICE int64_t count() const
    {
        int64_t count = 1;
        for (int d = 0; d < rank; d++)
            count = int_mul(count, size(d));
        return count;
    }

    /* Element i in row-major order. */
    __device__ char *nth(int64_t i) const
    {
        char *element = data;
        for (int d = rank - 1; i > 0; d--) {
            int64_t rest = i < size(d) ? 0 : quotient(i, size(d));
            element += (i - rest * size(d)) * stride(d);
            i = rest;
        }
        return element;
    }
};

/* A slice of rank 1, held in registers. */
struct Line {
    char *data;
    int64_t size, stride;
    DType dtype;

    __device__ Line(const Slice &slice)
        : data(slice.data), size(slice.size(0)), stride(slice.stride(0)), dtype(slice.dtype)
    {
    }

    __device__ char *at(int64_t i) const
    {
        return data + i * stride;
    }

    template <class T> __device__ T get(int64_t i) const
    {
        return load<T>(dtype, at(i));
    }

    template <class T> __device__ void set(int64_t i, T value) const
    {
        store(dtype, at(i), value);
    }
};

/* A slice of rank 2, held in registers. */
struct Matrix {
    char *data;
    int64_t rows, columns, row_stride, column_stride;
    DType dtype;

    __device__ static Matrix of(const Slice &slice)
    {
        return {slice.data, slice.size(0), slice.size(1), slice.stride(0), slice.stride(1), slice.dtype};
    }

    __device__ char *at(int64_t row, int64_t column) const
    {
        return data + row * row_stride + column * column_stride;
    }

    template <class T> __device__ T get(int64_t row, int64_t column) const
    {
        return load<T>(dtype, at(row, column));
    }

    template <class T> __device__ void set(int64_t row, int64_t column, T value) const
    {
        store(dtype, at(row, column), value);
    }

    __device__ Matrix transposed() const
    {
        return {data, columns, rows, column_stride, row_stride, dtype};
    }

    /* The part below and to the right of one element, that one included. */
    __device__ Matrix from(int64_t row, int64_t column) const
    {
        return {at(row, column), rows - row, columns - column, row_stride, column_stride, dtype};
    }
};

struct Table {
    enum { INLINE_WORDS = 224 }; /* So that a kernel's parameters stay within 2 KiB. */

    int64_t items;
    int64_t record_items; /* In each record, or 0 if their shapes differ. */
    int64_t addresses_at, starts_at, shapes_at;
    int records, operand_count, outer_rank, shape_words;
    uint16_t inner_at[MAX_OPERANDS + 1]; /* Within a shape. The outer dimensions follow the last operand's inner. */
    uint8_t dtypes[MAX_OPERANDS];
    const int64_t *uploaded; /* The words, or NULL if they are few enough to travel with the launch. */
    int64_t inline_words[INLINE_WORDS];

    __device__ const int64_t *words() const
    {
        return uploaded ? uploaded : inline_words;
    }

    HOST_DEVICE Slice slice(const int64_t *shape, int operand, char *data) const
    {
        int rank = (inner_at[operand + 1] - inner_at[operand]) / 2;
        return {data, shape + inner_at[operand], rank, (DType)dtypes[operand]};
    }
};

struct Item {
    const Table &table;
    const int64_t *addresses, *shape;
    int64_t number;                 /* Among all items. */
    int record;                     /* The lane, under Partition::keep_lanes. */
    int64_t position, record_items; /* Among the items of its record. */
    int64_t row, part;

    __device__ Item(const Table &table, int64_t number) : table(table), number(number)
    {
        const int64_t *words = table.words();
        shape = words + table.shapes_at;
        if (table.record_items == 0) {
            find_record(words + table.starts_at);
            shape += (int64_t)record * table.shape_words;
        } else {
            record_items = table.record_items;
            record = number < record_items ? 0 : (int)quotient(number, record_items);
            position = number - record * record_items;
        }
        addresses = words + table.addresses_at + (int64_t)record * table.operand_count;
        row = parts() == 1 ? position : quotient(position, parts());
        part = position - row * parts();
    }

    __device__ int64_t parts() const
    {
        return shape[0];
    }

    /* Its size, then each operand's stride. Dimension 0 is the innermost. */
    __device__ const int64_t *outer_dim(int d) const
    {
        return shape + table.inner_at[table.operand_count] + d * (1 + table.operand_count);
    }

    /* An operand at any row of this item's record. */
    __device__ Slice operand_at(int operand, int64_t at_row) const
    {
        char *data = reinterpret_cast<char *>(addresses[operand]);
        for (int d = 0; at_row > 0; d++) {
            const int64_t *dim = outer_dim(d);
            int64_t rest = at_row < dim[0] ? 0 : quotient(at_row, dim[0]);
            data += (at_row - rest * dim[0]) * dim[1 + operand];
            at_row = rest;
        }
        return table.slice(shape, operand, data);
    }

    __device__ Slice operator[](int operand) const
    {
        return operand_at(operand, row);
    }

  private:
    /* The last record that starts at or before this item, which passes over empty ones. */
    __device__ void find_record(const int64_t *starts)
    {
        record = 0;
        for (int end = table.records; end - record > 1;) {
            int middle = record + (end - record) / 2;
            if (starts[middle] <= number)
                record = middle;
            else
                end = middle;
        }
        position = number - starts[record];
        record_items = starts[record + 1] - starts[record];
    }
};

enum class Inner {
    KEEP,    /* Each operand's dimensions after the outer ones, as they are. */
    FLATTEN, /* The same, merged where they can be: for Slice::nth and Slice::count only. */
    RUN,     /* All dimensions are outer, and their order is free; the one along which operand 0 is densest is inner. */
};

/* How a kernel wants a launch cut into items. */
struct Partition {
    int outer_rank = 0;
    Inner inner = Inner::KEEP;
    uint32_t wholly_inner = 0;                 /* A bit for each operand that lacks the outer dimensions. */
    bool keep_lanes = false;                   /* Gives each lane a record even if they are evenly spaced. */
    int64_t (*parts)(const Slice &) = nullptr; /* In a row, given the sizes of the measured operand; 1 if NULL. */
    int measured = 0;
    const void *prefix = nullptr;
    int prefix_words = 0;
};

/* Fills all of `table` but its words, which are left in `words`. */
bool table_build(const Launch *launch, const Partition &partition, Table *table, HostArray<int64_t> &words,
                 size_t *word_count, Error *err);

/* The most elements that an operand has, in any lane, in its dimensions [first, end). */
int64_t largest_count(const Launch *launch, int operand, int first, int end);
/* The greatest size, in any lane, of the dimension that is `from_end` places before an operand's end: 1 is its last. */
int64_t largest_size(const Launch *launch, int operand, int from_end);
