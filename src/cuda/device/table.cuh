/* table.cuh: a launch's operands, in the form that kernels read.
 * The operands' leading dimensions, which they share, are "outer": each position in them is a row. What each operand
 * has at a row is a Slice. A row is cut into parts, and one part of one row is an Item, the unit of work. Items are
 * numbered across all lanes, so one launch serves lanes of any sizes and no thread works on padding.
 *
 * Neighbouring lanes of one shape share a record. If there is only one, and each operand's lanes are evenly spaced,
 * they become one more outer dimension of a single lane. A table's words are, in order:
 * - the kernel's own prefix;
 * - two for each operand: the address of its first lane, and the step to the next or a column that is on the device
 *   already; or else the place of a column with the address of each lane;
 * - those columns;
 * - each record: the number of its first item, its first lane, the items in each lane, and its shape.
 *
 * A shape has the parts in a row; a size and a stride for each inner dimension of each operand; then for each outer
 * dimension, innermost first, a size and each operand's stride. Strides are in bytes. */
#pragma once

#include "cuda/device/element.cuh"

constexpr int MAX_OPERANDS = POINTWISE_MAX_INPUTS + 2;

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

    __device__ Line(char *data, int64_t size, int64_t stride, DType dtype)
        : data(data), size(size), stride(stride), dtype(dtype)
    {
    }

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

    enum { FIRST_ITEM, FIRST_LANE, LANE_ITEMS, SHAPE }; /* Within a record. */

    int64_t items, records_at;
    int operands_at, records, record_words, operand_count, outer_rank;
    uint32_t listed;                     /* A bit for each operand that has a column among the words, */
    uint32_t resident;                   /* and for each that has Operand.resident_starts instead. */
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
    const int64_t *words, *shape;
    int64_t number;               /* Among all items. */
    int lane;                     /* That of the launch, under Partition::keep_lanes. */
    int64_t position, lane_items; /* Among the items of its lane. */
    int64_t row, part;

    __device__ Item(const Table &table, int64_t number) : table(table), words(table.words()), number(number)
    {
        const int64_t *record = find_record();
        shape = record + Table::SHAPE;
        lane_items = record[Table::LANE_ITEMS];
        position = number - record[Table::FIRST_ITEM];
        int64_t lanes_before = position < lane_items ? 0 : quotient(position, lane_items);
        lane = (int)(record[Table::FIRST_LANE] + lanes_before);
        position -= lanes_before * lane_items;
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

    /* An operand at any row of this item's lane. */
    __device__ Slice operand_at(int operand, int64_t at_row) const
    {
        char *data = lane_start(operand);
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

    /* The same, with a dtype that the compiler can see. */
    template <DType DTYPE> __device__ Slice typed(int operand) const
    {
        Slice slice = operand_at(operand, row);
        slice.dtype = DTYPE;
        return slice;
    }

    /* The data of every operand at once, which is cheaper. */
    template <int COUNT> __device__ void locate(char *(&data)[COUNT]) const
    {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            data[i] = lane_start(i);
        const int64_t *dim = outer_dim(0);
        for (int64_t at_row = row; at_row > 0; dim += 1 + COUNT) {
            int64_t rest = at_row < dim[0] ? 0 : quotient(at_row, dim[0]), index = at_row - rest * dim[0];
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                data[i] += index * dim[1 + i];
            at_row = rest;
        }
    }

  private:
    __device__ char *lane_start(int operand) const
    {
        const int64_t *entry = words + table.operands_at + 2 * operand;
        if (table.listed >> operand & 1) return reinterpret_cast<char *>(words[entry[0] + lane]);
        const int64_t *starts = reinterpret_cast<const int64_t *>(entry[1]);
        int64_t distance = table.resident >> operand & 1 ? starts[lane] - starts[0] : lane * entry[1];
        return reinterpret_cast<char *>(entry[0] + distance);
    }

    /* The last that starts at or before this item. */
    __device__ const int64_t *find_record() const
    {
        const int64_t *records = words + table.records_at;
        int found = 0;
        for (int end = table.records; end - found > 1;) {
            int middle = found + (end - found) / 2;
            if (records[(int64_t)middle * table.record_words + Table::FIRST_ITEM] <= number)
                found = middle;
            else
                end = middle;
        }
        return records + (int64_t)found * table.record_words;
    }
};
