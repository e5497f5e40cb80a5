#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/json_write.h"
#include "runtime/format.h"

static bool choose_kind(const char *path, OutputKind *kind, Error *err)
{
    if (path_ends_with(path, ".safetensors") || path_ends_with(path, ".npz")) {
        *kind = OUTPUT_KEYED;
    } else if (path_ends_with(path, ".npy")) {
        *kind = OUTPUT_ONE_TENSOR;
    } else if (path_ends_with(path, ".json")) {
        *kind = OUTPUT_WHOLE_TEXT;
    } else if (path_ends_with(path, ".jsonl") || path_is_special(path)) {
        *kind = OUTPUT_LINES;
    } else {
        return error_set(err, "--out: '%s' must end in .jsonl, .json, .safetensors, .npz or .npy", path);
    }
    return true;
}

bool output_init(Output *output, const Options *options, Progress *progress, Error *err)
{
    *output = (Output){.kind = OUTPUT_LINES, .fd = STDOUT_FILENO};
    if (options->out && strcmp(options->out, "-") != 0) output->path = options->out;
    if (output->path && !choose_kind(output->path, &output->kind, err)) return false;
    output->watch = watch_start(output->path, progress, err);
    return output->watch != NULL;
}

/* A job that has just been killed takes a moment to let go. A file system without locks is no reason to stop. */
static bool lock_lines(const Output *output, Error *err)
{
    enum { ATTEMPTS = 50, PAUSE_MICROSECONDS = 20000 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (flock(output->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
        usleep(PAUSE_MICROSECONDS);
    }
    return error_set(err, "--out: another job is still writing %s", output->path);
}

static bool open_lines(Output *output, const char *examples, Error *err)
{
    bool special = path_is_special(output->path);
    if (examples && !special && path_same_file(strcmp(examples, "-") == 0 ? "/dev/stdin" : examples, output->path))
        return error_set(err, "--out: %s would overwrite the examples while they are being read", output->path);
    output->fd = open(output->path, O_WRONLY | O_APPEND | O_CLOEXEC | (special ? 0 : O_CREAT), 0666);
    if (output->fd < 0) return file_error("write", output->path, err);
    return special || lock_lines(output, err);
}

static bool cut_to(const Output *output, off_t length, Error *err)
{
    return ftruncate(output->fd, length) == 0 || file_error("write", output->path, err);
}

bool output_resume(Output *output, const Options *options, ExampleFile *examples, EarlierResults *earlier, Error *err)
{
    if (output->path && path_is_special(output->path))
        return error_set(err, "--resume: %s is not a plain file, so its earlier lines cannot be read", output->path);
    if (!output->path || output->kind != OUTPUT_LINES)
        return error_set(err, "--resume needs --out FILE.jsonl, the only kind of output that grows line by line");
    return open_lines(output, options->examples, err) && resume_skip_examples(output->path, examples, earlier, err) &&
           cut_to(output, earlier->length, err);
}

bool output_open(Output *output, const Options *options, const Type *result, Error *err)
{
    if (!output->path) return true;
    if (output->kind == OUTPUT_LINES)
        return open_lines(output, options->examples, err) && (path_is_special(output->path) || cut_to(output, 0, err));
    if (!path_check_writable(output->path, err)) return false;
    if (output->kind == OUTPUT_ONE_TENSOR) {
        if (!options->examples && result->kind == TYPE_TENSOR) return true;
        return error_set(err, "--out: a .npy file takes only a single tensor from `tsi run`; use .npz or .safetensors");
    }
    if (output->kind == OUTPUT_WHOLE_TEXT) {
        output->fd = file_scratch(output->path, err);
        return output->fd >= 0;
    }
    output->keyed = type_fits_tensor_file(result, err) ? tensor_writer_new(output->path, err) : NULL;
    return output->keyed != NULL;
}

/* The longest run of whole lines that a pipe takes all or none of, or else one line. */
static size_t piece_for_pipe(const char *bytes, size_t length)
{
    if (length <= PIPE_BUF) return length;
    const char *end = memrchr(bytes, '\n', PIPE_BUF);
    if (!end) end = memchr(bytes, '\n', length);
    return end ? (size_t)(end + 1 - bytes) : length;
}

/* The file had `before` bytes, and took only some of these. */
static void drop_partial_line(int fd, off_t before, const char *bytes, size_t length, Error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_size <= before || status.st_size - before > (off_t)length) return;
    const char *end = memrchr(bytes, '\n', status.st_size - before);
    off_t whole = before + (end ? end + 1 - bytes : 0);
    /* The shell may give this descriptor to another command next. */
    if (ftruncate(fd, whole) != 0 || lseek(fd, whole, SEEK_SET) < 0) error_prefix(err, "the last line is incomplete");
}

bool output_write_text(Output *output, const Text *lines, Error *err)
{
    if (lines->failed) return error_out_of_memory(err);
    const char *name = output->path ? output->path : "to standard output";
    struct stat status;
    bool is_file = fstat(output->fd, &status) == 0 && S_ISREG(status.st_mode), ok = true;
    for (size_t done = 0, piece; ok && done < lines->length; done += piece) {
        piece = is_file ? lines->length : piece_for_pipe(lines->data + done, lines->length - done);
        watch_begin_write(output->watch, output->fd);
        ok = file_write_all(output->fd, lines->data + done, piece, name, err);
        if (!ok && is_file) drop_partial_line(output->fd, status.st_size, lines->data, piece, err);
        watch_end_write(output->watch);
    }
    output->length += (off_t)lines->length;
    return ok;
}

bool output_commit(Output *output, Error *err)
{
    if (output->kind == OUTPUT_KEYED) return tensor_writer_commit(output->keyed, err);
    if (output->kind != OUTPUT_WHOLE_TEXT) return true;
    Storage *text = file_map(output->fd, output->length, output->path, err);
    bool ok = text && file_replace_bytes(output->path, text->data, text->size, err);
    storage_release(text);
    return ok;
}

void output_close(Output *output)
{
    if (output->fd > STDERR_FILENO) close(output->fd);
    tensor_writer_free(output->keyed);
    watch_stop(output->watch);
}

static void begin_line(Task *task, const char *key)
{
    text_clear(&task->output);
    text_putc(&task->output, '{');
    if (task->label.length > 0) {
        text_puts(&task->output, ID_KEY);
        text_append(&task->output, task->label.data, task->label.length);
        text_puts(&task->output, ", ");
    }
    text_puts(&task->output, key);
}

void encode_result_line(Task *task)
{
    Error err;
    if (!task->failure) {
        begin_line(task, RESULT_KEY);
        if (!json_write_value(task->result, &task->output, &err)) task_fail(task, &err);
    }
    if (task->failure) {
        Text message = {0};
        error_write_line(task->failure, &message);
        begin_line(task, ERROR_KEY);
        json_write_string(text_string(&message), message.length, &task->output);
        text_free(&message);
    }
    text_puts(&task->output, "}\n");
}

bool write_result_repr(Value result, Text *out, Error *err)
{
    if (result.kind == VALUE_NONE) return true;
    if (!format_repr(NULL, result, out, err)) return false;
    text_putc(out, '\n');
    return true;
}
