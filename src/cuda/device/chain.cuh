/* chain.cuh: the kernels that are generated around an element-wise program.
 * chain.cu writes the program as a struct `Chain`, which has:
 *   OPERANDS     how many the launch has
 *   WRITES_LAST  whether the last of them is a second result, which `compute` stores
 *   dtype        a function that gives the dtype of each
 *   compute      a function from the address of an element of each operand to the result: a float, double or int64_t
 * The program's constants are the table's prefix, so one kernel serves all their values. */
#pragma once

#include "cuda/device/combine.cuh"
#include "cuda/device/faults.cuh"
#include "cuda/device/formulas.cuh"
#include "cuda/device/pack.cuh"
#include "cuda/device/team.cuh"

struct ChainLaunch {
    FaultLog faults;
    int team;
    Table table;
};

/* An item's row of each operand, in registers. The last COUNT - FIRST_LINE have one inner dimension. */
template <class Chain, int FIRST_LINE> struct ChainRow {
    static constexpr int COUNT = Chain::OPERANDS;
    char *starts[COUNT];
    int64_t strides[COUNT], length;
    const Number *constants;
    FaultLog faults;
    int lane;

    __device__ ChainRow(const Item &item, FaultLog faults)
        : constants(reinterpret_cast<const Number *>(item.table.words())), faults(faults), lane(item.lane)
    {
        item.locate(starts);
        const int64_t *lines = item.shape + item.table.inner_at[FIRST_LINE];
        length = lines[0];
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            strides[i] = i < FIRST_LINE ? 0 : lines[2 * (i - FIRST_LINE) + 1];
    }

    __device__ auto compute(char **elements) const
    {
        return Chain::compute(elements, constants, faults, lane);
    }

    __device__ auto operator()(int64_t position) const
    {
        char *elements[COUNT];
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            elements[i] = starts[i] + position * strides[i];
        return compute(elements);
    }

    __device__ Line line_from(int operand, int64_t position) const
    {
        return {starts[operand] + position * strides[operand], length - position, strides[operand],
                Chain::dtype(operand)};
    }
};

/* An item is a pack of each operand. */
template <class Chain> __device__ void map_chain(const ChainLaunch &launch)
{
    int64_t number = item_number(1);
    if (number >= launch.table.items) return;
    Item item(launch.table, number);
    ChainRow<Chain, 0> row(item, launch.faults);
    Pack packs[Chain::OPERANDS];
#pragma unroll
    for (int i = 1; i < Chain::OPERANDS - Chain::WRITES_LAST; i++)
        packs[i].read(row.line_from(i, item.part * RUN_LENGTH));
#pragma unroll
    for (int place = 0; place < RUN_LENGTH; place++) {
        char *elements[Chain::OPERANDS];
#pragma unroll
        for (int i = 0; i < Chain::OPERANDS; i++)
            elements[i] = packs[i].at(place);
        store(Chain::dtype(0), elements[0], row.compute(elements));
    }
    packs[0].write(row.line_from(0, item.part * RUN_LENGTH));
    constexpr int LAST = Chain::OPERANDS - 1;
    if (Chain::WRITES_LAST) packs[LAST].write(row.line_from(LAST, item.part * RUN_LENGTH));
}

/* An item is a row. With two RESULTS, the second is the index. */
template <class Chain, Combine COMBINE, int RESULTS> __device__ void reduce_chain(const ChainLaunch &launch)
{
    int64_t number = item_number(launch.team);
    if (number >= launch.table.items) return;
    Team team = Team::of_thread(launch.team);
    ChainRow<Chain, RESULTS> row(Item(launch.table, number), launch.faults);
    Partial<double> result = reduce_range<double>(row, 0, row.length, COMBINE, team);
    if (team.rank != 0) return;
    store(Chain::dtype(0), row.starts[0], result.value);
    if (RESULTS == 2) as<int64_t>(row.starts[1]) = result.index;
}
