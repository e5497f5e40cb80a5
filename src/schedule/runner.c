#include "base/clock.h"
#include "base/memory.h"
#include "cuda/cuda.h"
#include "schedule/runner_state.h"

RunnerOptions runner_default_options(void)
{
    enum { DEFAULT_MAX_STEPS = 1000000000 };
    return (RunnerOptions){.device = DEVICE_CPU, .repeat = 1, .optimize = true, .run.max_steps = DEFAULT_MAX_STEPS};
}

bool runner_check_device(const RunnerOptions *options, Error *err)
{
    if (options->device == DEVICE_CPU) return true;
    Backend *backend = cuda_backend_new(options->device, err);
    if (backend) backend->destroy(backend);
    return backend != NULL;
}

TransformOptions runner_transform_options(const RunnerOptions *options)
{
    return (TransformOptions){.optimize = options->optimize, .is_for_accelerator = options->device != DEVICE_CPU};
}

Runner *runner_new(const Arguments *arguments, const RunnerOptions *options, Error *err)
{
    Runner *runner = mem_zeroed(1, sizeof *runner, err);
    if (!runner) return NULL;
    runner->options = *options;
    runner->arguments = arguments;
    program_cache_init(&runner->programs, runner_transform_options(options));
    runner->stats.compute_seconds = mem_zeroed(options->repeat, sizeof *runner->stats.compute_seconds, err);
    if (runner->stats.compute_seconds) runner->scheduler = scheduler_new(&runner->programs, &runner->options, err);
    if (runner->scheduler) return runner;
    runner_free(runner);
    return NULL;
}

void runner_free(Runner *runner)
{
    if (!runner) return;
    scheduler_free(runner->scheduler);
    program_cache_destroy(&runner->programs);
    mem_free(runner->stats.compute_seconds);
    mem_free(runner);
}

void runner_forget_shared(Runner *runner)
{
    program_cache_forget_shared(&runner->programs);
    for (int i = 0; scheduler_worker(runner->scheduler, i); i++)
        worker_forget_shared(scheduler_worker(runner->scheduler, i));
}

const RunnerStats *runner_stats(const Runner *runner)
{
    return &runner->stats;
}

Scheduler *runner_scheduler(const Runner *runner)
{
    return runner->scheduler;
}

void runner_collect(Runner *runner, int repeat)
{
    Counters later = {0}, *counters = &runner->stats.counters;
    runner->stats.compute_seconds[repeat] += scheduler_take_seconds(runner->scheduler);
    for (int i = 0; scheduler_worker(runner->scheduler, i); i++)
        worker_take_counters(scheduler_worker(runner->scheduler, i), repeat == 0 ? counters : &later);
    if (later.peak_bytes > counters->peak_bytes) counters->peak_bytes = later.peak_bytes;
}

bool runner_assign_program(Runner *runner, Task *task, Error *err)
{
    task->program =
        program_find(&runner->programs, task->arguments ? task->arguments : runner->arguments, task->own, err);
    if (!task->program) return false;
    if ((runner->options.hoist ? &task->program->hoisted : &task->program->plain)->body) return true;
    double start = clock_seconds();
    bool ok = program_compile(&runner->programs, task->program, runner->options.hoist, err) != NULL;
    runner->stats.compile_seconds += clock_seconds() - start;
    return ok;
}

bool runner_call(Runner *runner, Task *task, Error *err)
{
    task->index = runner->options.first_index;
    if (!runner_assign_program(runner, task, err)) return false;
    Worker *worker = scheduler_worker(runner->scheduler, 0);
    runner->stats.examples = 1;
    for (int repeat = 0; repeat < runner->options.repeat; repeat++) {
        double start = clock_seconds();
        worker_compute_alone(worker, task);
        runner->stats.compute_seconds[repeat] = clock_seconds() - start;
        runner_collect(runner, repeat);
        worker_silence(worker);
    }
    return true;
}

bool runner_submit(Runner *runner, Task *task, Error *err)
{
    task_measure(task, task->arguments->entry->param_count);
    runner->stats.examples++;
    return runner_assign_program(runner, task, err) && scheduler_submit(runner->scheduler, &task, 1, 0, err);
}
