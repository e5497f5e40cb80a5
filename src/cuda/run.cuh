/* run.cuh: the elements that one thread takes in an element-wise kernel.
 * Taking a few spreads the cost of finding them. They lie a stride apart, so that neighbouring threads touch
 * neighbouring elements. */
#pragma once

#include "cuda/table.cuh"

constexpr int RUN_LENGTH = 4;

inline Partition plan_runs(const Launch *launch)
{
    auto parts = [](const Slice &line) { return divide_up(line.size(0), RUN_LENGTH); };
    return {.outer_rank = launch->operands[0].rank, .inner = Inner::RUN, .parts = parts};
}

/* This item's elements of one operand. */
__device__ inline Line run_of(const Item &item, int operand)
{
    Line line = item[operand];
    int64_t parts = item.parts(), left = line.size - item.part;
    line.data = line.at(item.part);
    line.stride *= parts;
    line.size = 1;
    for (int i = 1; i < RUN_LENGTH; i++)
        line.size += i * parts < left;
    return line;
}
