/* tsi run */
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/report.h"
#include "cli/session.h"
#include "io/json_write.h"
#include "io/npy.h"

typedef struct {
    FILE *stream;
    int fd;
    Watch *watch;
} Printer;

/* A script may print for ever, and nothing else could stop it when the disk is full. */
static void print_now(void *data, int64_t index, const char *text, size_t length)
{
    (void)index;
    const Printer *printer = data;
    watch_begin_write(printer->watch, printer->fd);
    fwrite(text, 1, length, printer->stream);
    if (length == 0) fflush(printer->stream);
    watch_end_write(printer->watch);
    if (!ferror(stdout)) return;
    Error err;
    file_error("write", "to standard output", &err);
    _exit(report_error(&err, EXIT_FAILED));
}

static bool write_keyed(Output *output, Value result, Error *err)
{
    Value dict;
    if (!tensor_writer_flatten(output->keyed, "result", result, &dict, err)) return false;
    bool ok = tensor_writer_add(output->keyed, dict.list, err);
    value_release(dict);
    return ok;
}

static bool write_result(Output *output, bool json, Value result, Error *err)
{
    if (output->kind == OUTPUT_KEYED) return write_keyed(output, result, err) && output_take_over(output, 0, err);
    if (output->kind == OUTPUT_ONE_TENSOR)
        return output_take_over(output, 0, err) && npy_write(output->path, result.tensor, err);
    Text text = {0};
    bool ok = json ? json_write_value(result, &text, err) : write_result_repr(result, &text, err);
    if (json) text_putc(&text, '\n');
    ok = ok && output_take_over(output, 0, err) && output_write_text(output, &text, err);
    text_free(&text);
    return ok;
}

static int run_session(Session *session, Output *output, Task *task, Error *err)
{
    const Options *options = session->options;
    if (!output_init(output, options, NULL, err)) return report_error(err, EXIT_REFUSED);
    Printer printer = {stdout, STDOUT_FILENO, output->watch};
    if (options->json) printer = (Printer){stderr, STDERR_FILENO, output->watch};
    RunnerOptions runner = options->runner;
    runner.run.print = print_now;
    runner.run.print_data = &printer;
    bool started = arguments_check_complete(session->arguments, NULL, err) && session_choose(session, err) &&
                   session_start(session, &runner, err) &&
                   output_open(output, options, session->arguments->entry->result, NULL, err) &&
                   runner_call(session->runner, task, err);
    if (!started) return report_error(err, EXIT_REFUSED);

    bool ok = (fflush(stdout) == 0 && !ferror(stdout)) || file_error("write", "to standard output", err);
    if (ok && !task->failure)
        ok = write_result(output, options->json || options->out, task->result, err) && output_commit(output, err);
    if (task->failure) report_error(task->failure, EXIT_FAILED);
    if (!ok || !session_write_stats(session, err)) return report_error(err, EXIT_FAILED);
    return task->failure ? EXIT_FAILED : EXIT_DONE;
}

int command_run(const Options *options)
{
    Session session;
    Output output = {0};
    Task task = {0};
    Error err;
    int status = session_open(&session, options, &err) ? run_session(&session, &output, &task, &err)
                                                       : report_error(&err, EXIT_REFUSED);
    task_destroy(&task, 0);
    output_close(&output);
    session_close(&session);
    return status;
}
