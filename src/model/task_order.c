/* The other threads wait for this, so it is a radix sort, and looks at each task only once. */
#include "model/task_order.h"

#include "base/memory.h"
#include "model/program.h"
#include "runtime/formulas.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

typedef struct {
    uint64_t key;
    Task *task;
} Ranked;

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

static void sort_by_digit(const Ranked *from, Ranked *to, size_t count, int shift)
{
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

void tasks_sort(const RunnerOptions *options, Task **tasks, size_t count)
{
    Error ignored;
    Ranked *both = count > 1 ? mem_alloc(count, 2 * sizeof *both, &ignored) : NULL;
    if (!both) return;
    Ranked *sorted = both, *spare = both + count;
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = (Ranked){key_of(options, tasks[i], tasks[0]), tasks[i]};
        differences |= sorted[i].key ^ sorted[0].key;
    }
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((differences >> shift) % DIGITS == 0) continue;
        Ranked *unsorted = sorted;
        sort_by_digit(unsorted, spare, count, shift);
        sorted = spare;
        spare = unsorted;
    }
    for (size_t i = 0; i < count; i++)
        tasks[i] = sorted[i].task;
    mem_free(both);
}
