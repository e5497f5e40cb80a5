/* tsi batch */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/likely_inputs.h"
#include "cli/output.h"
#include "cli/report.h"
#include "cli/result_line.h"
#include "cli/resume.h"
#include "cli/session.h"
#include "io/json_write.h"
#include "schedule/example_file.h"

enum { FLUSH_BYTES = 1 << 20 };

typedef struct {
    ExampleFile examples;
    LineGuard guard;
    Output output;
    Progress progress;
    int64_t read_count; /* With those that --resume skipped. */
    IgnoredKeys ignored;
    Text lines, messages; /* Waiting for the output, and for standard error. */
    bool any_written, any_failed;
} Batch;

static ReadStatus read_example(void *data, double *patience, Task *task, Error *err)
{
    Batch *batch = data;
    ReadStatus status = example_file_read(&batch->examples, patience, task, err);
    if (status == READ_ITEM) batch->read_count++;
    double share = example_reader_share(&batch->examples.reader);
    if (share > 0) batch->progress.expected = (int64_t)((double)batch->read_count / share);
    return status;
}

static void decode_example(void *data, Task *task)
{
    Batch *batch = data;
    line_guard_decode(&batch->guard, &batch->examples, task);
}

static bool check_example(void *data, const Task *task, Error *err)
{
    Batch *batch = data;
    return destinations_check(batch->guard.destinations, err) && example_file_check(&batch->examples, task, err);
}

static void encode_example(void *data, Task *task)
{
    Batch *batch = data;
    if (output_takes_text(&batch->output)) encode_result_line(task);
}

static void lead_lines_with_index(const Task *task, Text *out)
{
    const Text *printed = &task->printed;
    for (size_t start = 0, end; start < printed->length; start = end + 1) {
        const char *line_break = memchr(printed->data + start, '\n', printed->length - start);
        end = line_break ? (size_t)(line_break - printed->data) : printed->length;
        text_printf(out, "%lld: ", (long long)task->index);
        text_append(out, printed->data + start, end - start);
        text_putc(out, '\n');
    }
}

static void name_example(const Task *task, Error *err)
{
    if (task->label.length > 0) {
        error_prefix(err, "example %lld (id %s)", (long long)task->index, task->label.data);
    } else {
        error_prefix(err, "example %lld", (long long)task->index);
    }
}

/* For an output that has no place for errors. */
static void report_failure(Batch *batch, const Task *task)
{
    Error why = *task->failure;
    name_example(task, &why);
    if (!why.span.source) text_puts(&batch->messages, "tsi: ");
    error_write_report(&why, &batch->messages);
}

static bool add_keyed(Batch *batch, Task *task, Error *err)
{
    Text name = {0};
    json_write_int(task->index, &name);
    Value dict = value_none();
    Error why;
    if (!task->failure && !tensor_writer_flatten(batch->output.keyed, text_string(&name), task->result, &dict, &why))
        task_fail(task, &why);
    if (task->failure) report_failure(batch, task);
    bool ok = (!name.failed || error_out_of_memory(err)) &&
              (task->failure || tensor_writer_add(batch->output.keyed, dict.list, err));
    value_release(dict);
    text_free(&name);
    return ok;
}

static bool flush(Batch *batch, Error *err)
{
    Error ignored; /* A closed standard error is no reason to lose results. */
    if (batch->messages.length > 0) {
        watch_begin_write(batch->output.watch, STDERR_FILENO);
        print_text(STDERR_FILENO, &batch->messages, &ignored);
        watch_end_write(batch->output.watch);
    }
    bool ok = !output_takes_text(&batch->output) || output_write_text(&batch->output, &batch->lines, err);
    text_clear(&batch->messages);
    text_clear(&batch->lines);
    return ok;
}

static bool add_stacked(Batch *batch, const Task *task, Error *err)
{
    NpyStack *stack = batch->output.stacked;
    if (task->failure) report_failure(batch, task);
    if (task->failure ? npy_stack_add_gap(stack, err) : npy_stack_add(stack, task->result, err)) return true;
    Error ignored;
    flush(batch, &ignored); /* Those messages may say why. */
    if (!task->failure) name_example(task, err);
    return false;
}

static bool write_examples(void *data, Task *tasks, size_t count, Error *err)
{
    Batch *batch = data;
    batch->any_written = true;
    batch->progress.written += (int64_t)count;
    for (Task *task = tasks; task < tasks + count; task++) {
        warn_of_ignored_keys(&batch->ignored, &task->remarks, batch->examples.reader.name,
                             batch->examples.binder->declared.entry, &batch->messages);
        lead_lines_with_index(task, &batch->messages);
        if (batch->output.keyed && !add_keyed(batch, task, err)) return false;
        if (batch->output.stacked && !add_stacked(batch, task, err)) return false;
        if (task->output.failed) return error_out_of_memory(err);
        if (!task->failure && !output_take_over(&batch->output, 0, err)) return false;
        text_append(&batch->lines, task->output.data, task->output.length);
        if (batch->guard.digests)
            job_record_add(&batch->output.record, job_record_entry(task, task->output.data, task->output.length));
        batch->any_failed |= task->failure != NULL;
        if (batch->lines.length + batch->messages.length >= FLUSH_BYTES && !flush(batch, err)) return false;
    }
    return flush(batch, err);
}

static bool open_output(const Session *session, Batch *batch, Error *err)
{
    return output_open(&batch->output, session->options, session->arguments->entry->result, &session->settings, err);
}

static bool resume(const Session *session, Batch *batch, Error *err)
{
    EarlierResults earlier = {0};
    if (!open_output(session, batch, err)) return false;
    if (!resume_check(session, &batch->examples, &batch->guard, &batch->output.record, &earlier, err)) return false;
    batch->progress.resumed = batch->read_count = earlier.count;
    batch->any_failed = earlier.any_failed;
    return output_take_over(&batch->output, earlier.length, err);
}

static bool start(Session *session, Batch *batch, Error *err)
{
    const Options *options = session->options;
    Progress *shown = !options->no_progress && progress_suits_terminal() ? &batch->progress : NULL;
    if (!example_file_open(&batch->examples, options->examples, &session->binder, err)) return false;
    if (!line_guard_init(&batch->guard, &batch->examples, options, &session->destinations, err)) return false;
    if (!rate_agreement_merge(&batch->examples.rates, &session->rates, err)) return false;
    bool is_piped = example_reader_is_piped(&batch->examples.reader);
    if (is_piped && !check_holds_no_examples(options_out_path(options), session->binder.declared.entry, err))
        return false;
    batch->guard.digests = session->is_recorded;
    batch->guard.by_model = &session->read;
    if (isatty(batch->examples.reader.fd)) shown = NULL; /* Somebody is typing there. */
    if (!output_init(&batch->output, options, shown, err)) return false;
    if (options->resume && !resume(session, batch, err)) return false;

    RunnerOptions runner = options->runner;
    runner.hoist = runner.optimize;
    runner.first_index += batch->read_count;
    runner.computed = &batch->progress.computed;
    return session_start(session, &runner, err) && (options->resume || open_output(session, batch, err));
}

static int run_session(Session *session, Batch *batch, Error *err)
{
    bool ok = start(session, batch, err);
    bool has_started = ok;
    if (ok) batch->progress.start = clock_seconds();
    Stream stream = {batch, read_example, decode_example, encode_example, write_examples, check_example};
    ok = ok && runner_stream(session->runner, &stream, err);
    bool has_lost_device = has_started && !ok && err->kind == ERROR_DEVICE;
    int failure = ok || batch->any_written || has_lost_device ? EXIT_FAILED : EXIT_REFUSED;
    ok = ok && output_commit(&batch->output, err);
    output_close(&batch->output); /* The bar goes before any report comes. */
    if (!ok || !session_write_stats(session, err)) return report_error(err, failure);
    return batch->any_failed ? EXIT_FAILED : EXIT_DONE;
}

int command_batch(const Options *options)
{
    if (options->emit) return command_emit(options);
    Error err;
    const char *mistake = options->examples ? NULL : "tsi batch needs --examples FILE, or --emit";
    if (options->varying.count > 0) mistake = "--vary goes with --emit; otherwise the examples' keys say what varies";
    if (options->after) mistake = "--after goes with --emit";
    if (mistake) {
        error_set(&err, "%s", mistake);
        return report_error(&err, EXIT_REFUSED);
    }
    Session session;
    Batch batch = {0};
    int status =
        session_open(&session, options, &err) ? run_session(&session, &batch, &err) : report_error(&err, EXIT_REFUSED);
    example_file_close(&batch.examples);
    line_guard_free(&batch.guard);
    text_free(&batch.ignored.seen);
    text_free(&batch.lines);
    text_free(&batch.messages);
    session_close(&session);
    return status;
}
