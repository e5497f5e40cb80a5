#include "cuda/table_builder.cuh"

namespace
{

/* Dimensions that several operands share, innermost first. Those of size 1 are left out. */
struct Dims {
    int rank = 0, operand_count;
    struct Dim {
        int64_t size, strides[MAX_OPERANDS];
    } dims[MAX_RANK + 1];

    explicit Dims(int operand_count) : operand_count(operand_count)
    {
    }

    bool continues(const Dim &inner, const Dim &outer) const
    {
        for (int i = 0; i < operand_count; i++) {
            if (outer.strides[i] != int_mul(inner.strides[i], inner.size)) return false;
        }
        return true;
    }

    /* The place for a new outermost dimension, to be filled and then added. */
    Dim &next()
    {
        return dims[rank];
    }

    void add_next()
    {
        if (next().size == 1) return;
        if (rank > 0 && continues(dims[rank - 1], next()))
            dims[rank - 1].size = int_mul(dims[rank - 1].size, next().size);
        else
            rank++;
    }

    int64_t size(int d) const
    {
        return d < rank ? dims[d].size : 1;
    }

    int64_t stride(int d, int operand) const
    {
        return d < rank ? dims[d].strides[operand] : 0;
    }
};

int64_t byte_stride(const Operand &operand, int lane, int d)
{
    return int_mul(operand_strides(&operand, lane)[d], (int64_t)dtype_size(operand.dtype));
}

/* Whether the lanes are evenly spaced, and if so how far. */
bool find_step(const Operand &operand, int lanes, int64_t *step)
{
    *step = operand.lanes ? 0 : operand.step;
    if (!operand.lanes || lanes == 1) return true;
    const intptr_t *addresses = reinterpret_cast<const intptr_t *>(operand.lanes);
    *step = addresses[1] - addresses[0];
    if (addresses[lanes - 1] - addresses[0] != int_mul(lanes - 1, *step)) return false;
    for (int lane = 2; lane < lanes; lane++) {
        if (addresses[lane] - addresses[lane - 1] != *step) return false;
    }
    return true;
}

class Builder
{
  public:
    /* `first_lanes` has room for each lane and one more. */
    Builder(const Launch *launch, const Partition &partition, Table &table, int *first_lanes)
        : launch(launch), partition(partition), table(table), first_lanes(first_lanes)
    {
        table.listed = table.resident = 0;
        for (int i = 0; i < launch->operand_count; i++) {
            if (find_step(launch->operands[i], launch->count, &steps[i])) continue;
            (launch->operands[i].resident_starts ? table.resident : table.listed) |= 1u << i;
        }
        find_records();
        folded = (table.listed | table.resident) == 0 && table.records == 1 && !partition.keep_lanes;
        lay_out();
    }

    size_t word_count() const
    {
        return table.records_at + (size_t)table.records * table.record_words;
    }

    bool write(int64_t *words)
    {
        if (partition.prefix_words > 0) memcpy(words, partition.prefix, partition.prefix_words * sizeof *words);
        write_addresses(words);
        for (int r = 0; r < table.records; r++) {
            int64_t *record = words + table.records_at + (size_t)r * table.record_words, items;
            record[Table::FIRST_ITEM] = table.items;
            record[Table::FIRST_LANE] = first_lanes[r];
            record[Table::LANE_ITEMS] = write_shape(first_lanes[r], record + Table::SHAPE);
            int64_t lanes = folded ? 1 : first_lanes[r + 1] - first_lanes[r];
            if (record[Table::LANE_ITEMS] < 0 || __builtin_mul_overflow(record[Table::LANE_ITEMS], lanes, &items) ||
                __builtin_add_overflow(table.items, items, &table.items))
                return false;
        }
        drop_unused_dims(words + table.records_at);
        return true;
    }

  private:
    const Launch *launch;
    const Partition &partition;
    Table &table;
    int *first_lanes;
    int64_t steps[MAX_OPERANDS];
    bool folded;
    int used_rank = 0; /* The most outer dimensions that a record has needed. */

    /* Marks in `first_lanes` where any operand's shape changes, and then gathers the marks. */
    void find_records()
    {
        bool is_ragged = false;
        for (int i = 0; i < launch->operand_count; i++) {
            const Operand &operand = launch->operands[i];
            if (operand.shape_step == 0) continue;
            if (!is_ragged) memset(first_lanes, 0, launch->count * sizeof *first_lanes);
            is_ragged = true;
            for (int lane = 1; lane < launch->count; lane++) {
                const int64_t *shape = operand_sizes(&operand, lane), *before = shape - operand.shape_step;
                int64_t changes = 0;
                for (int word = 0; word < 2 * operand.rank; word++)
                    changes |= shape[word] ^ before[word];
                first_lanes[lane] |= changes != 0;
            }
        }
        first_lanes[0] = 0;
        table.records = 1;
        for (int lane = 1; is_ragged && lane < launch->count; lane++) {
            if (first_lanes[lane]) first_lanes[table.records++] = lane;
        }
        first_lanes[table.records] = launch->count;
    }

    int first_inner(int operand) const
    {
        return partition.wholly_inner >> operand & 1 ? 0 : partition.outer_rank;
    }

    int inner_rank(int operand) const
    {
        int rank = launch->operands[operand].rank - first_inner(operand);
        return partition.inner == Inner::KEEP ? rank : greater(rank, 1);
    }

    void set_outer_rank(int rank)
    {
        table.outer_rank = rank;
        table.record_words = Table::SHAPE + table.inner_at[table.operand_count] + rank * (1 + table.operand_count);
    }

    void lay_out()
    {
        table.operand_count = launch->operand_count;
        table.inner_at[0] = 1;
        for (int i = 0; i < table.operand_count; i++) {
            table.dtypes[i] = (uint8_t)launch->operands[i].dtype;
            table.inner_at[i + 1] = (uint16_t)(table.inner_at[i] + 2 * inner_rank(i));
        }
        set_outer_rank(partition.outer_rank + folded);
        table.operands_at = partition.prefix_words;
        int64_t column_words = (int64_t)__builtin_popcount(table.listed) * launch->count;
        table.records_at = table.operands_at + 2 * table.operand_count + column_words;
    }

    void write_addresses(int64_t *words) const
    {
        int64_t *entry = words + table.operands_at, column_at = table.operands_at + 2 * table.operand_count;
        for (int i = 0; i < table.operand_count; i++) {
            const Operand *operand = &launch->operands[i];
            bool is_listed = table.listed >> i & 1;
            *entry++ = is_listed ? column_at : reinterpret_cast<int64_t>(operand_data(operand, 0));
            *entry++ = table.resident >> i & 1 ? reinterpret_cast<int64_t>(operand->resident_starts) : steps[i];
            if (!is_listed) continue;
            memcpy(words + column_at, operand->lanes, launch->count * sizeof *words);
            column_at += launch->count;
        }
    }

    /* Outermost first. Where the order is free it follows operand 0's strides, so that its writes coalesce. */
    void order_outer(int lane, int *order) const
    {
        const int64_t *strides = operand_strides(&launch->operands[0], lane);
        for (int d = 0; d < partition.outer_rank; d++) {
            int place = d;
            for (; partition.inner == Inner::RUN && place > 0 && strides[order[place - 1]] < strides[d]; place--)
                order[place] = order[place - 1];
            order[place] = d;
        }
    }

    void gather_outer(int lane, Dims &outer) const
    {
        int order[MAX_RANK + 1];
        order_outer(lane, order);
        for (int place = partition.outer_rank - 1; place >= 0; place--) {
            int d = order[place];
            outer.next().size = operand_sizes(&launch->operands[0], lane)[d];
            for (int i = 0; i < table.operand_count; i++)
                outer.next().strides[i] = d < first_inner(i) ? byte_stride(launch->operands[i], lane, d) : 0;
            outer.add_next();
        }
        if (!folded) return;
        outer.next().size = launch->count;
        for (int i = 0; i < table.operand_count; i++)
            outer.next().strides[i] = steps[i];
        outer.add_next();
    }

    void write_kept(int lane, int operand, int64_t *out) const
    {
        const Operand &from = launch->operands[operand];
        for (int d = first_inner(operand); d < from.rank; d++) {
            *out++ = operand_sizes(&from, lane)[d];
            *out++ = byte_stride(from, lane, d);
        }
    }

    void write_flattened(int lane, int operand, int64_t *out) const
    {
        const Operand &from = launch->operands[operand];
        Dims inner(1);
        for (int d = from.rank - 1; d >= first_inner(operand); d--) {
            inner.next().size = operand_sizes(&from, lane)[d];
            inner.next().strides[0] = byte_stride(from, lane, d);
            inner.add_next();
        }
        for (int d = inner_rank(operand) - 1; d >= 0; d--) {
            *out++ = inner.size(d);
            *out++ = inner.stride(d, 0);
        }
    }

    void write_inner(int lane, const Dims &outer, int64_t *shape) const
    {
        for (int i = 0; i < table.operand_count; i++) {
            int64_t *out = shape + table.inner_at[i];
            if (partition.inner == Inner::KEEP) {
                write_kept(lane, i, out);
            } else if (partition.inner == Inner::FLATTEN) {
                write_flattened(lane, i, out);
            } else {
                out[0] = outer.size(0);
                out[1] = outer.stride(0, i);
            }
        }
    }

    /* Returns its count of items, or -1 if that overflows. */
    int64_t write_shape(int lane, int64_t *shape)
    {
        Dims outer(table.operand_count);
        gather_outer(lane, outer);
        write_inner(lane, outer, shape);
        int first = partition.inner == Inner::RUN ? 1 : 0;
        int64_t rows = 1, items, *out = shape + table.inner_at[table.operand_count];
        for (int d = first; d < first + table.outer_rank; d++) {
            rows = int_mul(rows, outer.size(d));
            *out++ = outer.size(d);
            for (int i = 0; i < table.operand_count; i++)
                *out++ = outer.stride(d, i);
        }
        used_rank = greater(used_rank, outer.rank - first);
        shape[0] = partition.parts ? partition.parts(table.slice(shape, partition.measured, nullptr)) : 1;
        return __builtin_mul_overflow(rows, shape[0], &items) ? -1 : items;
    }

    /* Merging usually leaves most outer dimensions of size 1, and those need no upload. */
    void drop_unused_dims(int64_t *records)
    {
        size_t old_words = table.record_words;
        set_outer_rank(used_rank);
        for (size_t r = 1; r < (size_t)table.records; r++)
            memmove(records + r * table.record_words, records + r * old_words, table.record_words * sizeof *records);
    }
};

} // namespace

static bool within_limits(const Launch *launch, const Partition &partition)
{
    if (launch->operand_count > MAX_OPERANDS || partition.outer_rank > MAX_RANK) return false;
    for (int i = 0; partition.inner == Inner::FLATTEN && i < launch->operand_count; i++) {
        if (launch->operands[i].rank > MAX_RANK) return false;
    }
    return true;
}

bool table_build(Gpu *gpu, const Launch *launch, const Partition &partition, Table *table, size_t *word_count,
                 Error *err)
{
    *word_count = 0;
    table->items = 0;
    if (launch->count == 0) return true;
    if (!within_limits(launch, partition))
        return gpu_fail(err, ERROR_INPUT, "too many operands or dimensions for CUDA");
    if (!gpu->first_lanes.reserve(launch->count + 1, err)) return false;
    Builder builder(launch, partition, *table, gpu->first_lanes.items);
    if (!gpu->words.reserve(builder.word_count(), err)) return false;
    if (!builder.write(gpu->words.items)) return gpu_fail(err, ERROR_MEMORY, "too many elements for one CUDA kernel");
    *word_count = builder.word_count();
    return true;
}

int64_t largest_count(const Launch *launch, int operand, int first, int end)
{
    const Operand *measured = &launch->operands[operand];
    int lanes = measured->shape_step == 0 ? lesser(launch->count, 1) : launch->count;
    int64_t largest = 0;
    for (int lane = 0; lane < lanes; lane++)
        largest = greater(largest, product_of(operand_sizes(measured, lane) + first, end - first));
    return largest;
}

int64_t largest_size(const Launch *launch, int operand, int from_end)
{
    int d = launch->operands[operand].rank - from_end;
    return largest_count(launch, operand, d, d + 1);
}
