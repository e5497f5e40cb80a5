/* The other threads wait for this, so it is a radix sort, and looks at each task only once. */
#include "schedule/task_order.h"

#include "base/memory.h"
#include "base/radix.h"
#include "model/program.h"
#include "runtime/backend/formulas.h"

int64_t task_run(const RunnerOptions *options, const Task *task)
{
    return options->batch_size > 0 ? (task->index - options->first_index) / options->batch_size : 0;
}

static uint64_t key_of(const RunnerOptions *options, const Task *task, const Task *first)
{
    uint64_t program = task->program->number;
    if (options->batch_size > 0) return (uint64_t)(task_run(options, task) - task_run(options, first)) << 32 | program;
    return program << 32 | (uint32_t)~float_to_bits((float)task->size); /* Positive floats are ordered as their bits. */
}

void tasks_sort(const RunnerOptions *options, Task **tasks, size_t count)
{
    Error ignored;
    Ranked *entries = count > 1 ? mem_alloc(count, 2 * sizeof *entries, &ignored) : NULL;
    if (!entries) return;
    for (size_t i = 0; i < count; i++)
        entries[i] = (Ranked){.key = key_of(options, tasks[i], tasks[0]), .item = tasks[i]};
    const Ranked *sorted = radix_sort(entries, count);
    for (size_t i = 0; i < count; i++)
        tasks[i] = sorted[i].item;
    mem_free(entries);
}
