#include "cli/resume.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output.h"
#include "io/file.h"
#include "io/json.h"

/* The text may end before the prefix does. */
static bool agrees_with(const char *bytes, size_t length, const char *prefix)
{
    return memcmp(bytes, prefix, length < strlen(prefix) ? length : strlen(prefix)) == 0;
}

static bool starts_as_result_line(const char *bytes, size_t length)
{
    return agrees_with(bytes, length, "{" ID_KEY) || agrees_with(bytes, length, "{" RESULT_KEY) ||
           agrees_with(bytes, length, "{" ERROR_KEY);
}

static bool ends_with(const char *bytes, size_t length, const char *suffix)
{
    return length >= strlen(suffix) && memcmp(bytes + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

/* An id may hold any JSON, so this works from the end. Within a string, a quote never follows a space. */
static bool is_error_line(const char *line, size_t length)
{
    if (!ends_with(line, length, "\"}\n")) return false;
    length -= strlen("\"}\n");
    while (length > 0 && !ends_with(line, length, " \""))
        length--;
    return ends_with(line, length, ERROR_KEY "\"");
}

/* Only the start of the line depends on the example alone. */
static bool has_id_of(const char *line, size_t length, const Text *example)
{
    Error ignored;
    json_t *json = json_parse(example->data, example->length, NULL, 0, &ignored);
    const json_t *id = json_object_get(json, "id");
    Text start = {0};
    text_puts(&start, "{" ID_KEY);
    if (id) {
        json_echo(id, &start);
        text_putc(&start, ',');
    }
    bool same = start.failed || agrees_with(line, length, start.data) == (id != NULL);
    text_free(&start);
    json_decref(json);
    return same;
}

typedef struct {
    const char *path;
    ExampleFile *examples;
    Text line, example; /* The last whole line, and its example. */
} Pairing;

static bool check_id(const Pairing *pairing, int64_t number, Error *err)
{
    const LineReader *lines = &pairing->examples->lines;
    return has_id_of(text_string(&pairing->line), pairing->line.length, &pairing->example) ||
           error_set(err, "%s:%lld does not have the id of %s:%lld; give the same examples as before", pairing->path,
                     (long long)number, lines->name, (long long)lines->line_number);
}

static void set_text(Text *text, const char *bytes, size_t length)
{
    text_clear(text);
    text_append(text, bytes, length);
}

static bool take_line(Pairing *pairing, const char *line, size_t length, EarlierResults *earlier, Error *err)
{
    bool whole = line[length - 1] == '\n';
    while (length > 0 && line[length - 1] == '\0') /* A power cut can leave these in place of the last writes. */
        length--;
    if (!starts_as_result_line(line, length) || (whole && (!ends_with(line, length, "}\n") || strlen(line) < length)))
        return error_set(err, "%s:%lld is not a line that `tsi batch` wrote", pairing->path,
                         (long long)earlier->count + 1);
    if (!whole) return true;
    set_text(&pairing->line, line, length);
    text_clear(&pairing->example);
    ReadStatus status = line_reader_next(&pairing->examples->lines, NULL, &pairing->example, err);
    if (status == READ_FAILED) return false;
    if (status == READ_END)
        return error_set(err, "%s has more lines than the %lld examples in %s", pairing->path,
                         (long long)earlier->count, pairing->examples->lines.name);
    if (pairing->line.failed || pairing->example.failed) return error_out_of_memory(err);
    earlier->count++;
    earlier->length += (off_t)length;
    if (is_error_line(line, length)) {
        earlier->any_failed = true;
    } else {
        set_text(&earlier->witness, line, length);
        set_text(&earlier->witness_example, pairing->example.data, pairing->example.length);
        earlier->witness_number = earlier->count;
    }
    return earlier->count > 1 || check_id(pairing, 1, err);
}

/* To parse every example would take much of the time that was saved, so only the first and last ids are compared. */
bool resume_skip_examples(const char *path, ExampleFile *examples, EarlierResults *earlier, Error *err)
{
    FILE *file = fopen(path, "re");
    if (!file) return file_error("read", path, err);
    Pairing pairing = {.path = path, .examples = examples};
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    while (ok && !feof(file)) {
        ssize_t length = getline(&line, &capacity, file);
        if (length > 0) ok = take_line(&pairing, line, length, earlier, err);
        if (length < 0 && !feof(file)) ok = file_error("read", path, err);
    }
    ok = ok && (earlier->count <= 1 || check_id(&pairing, earlier->count, err));
    free(line);
    fclose(file);
    text_free(&pairing.line);
    text_free(&pairing.example);
    if (!ok) error_prefix(err, "--resume");
    return ok;
}

static bool gives_witness(const EarlierResults *earlier, const ExampleFile *examples, Runner *runner)
{
    Error why;
    Task task = {0};
    set_text(&task.input, earlier->witness_example.data, earlier->witness_example.length);
    example_file_decode(examples, NULL, &task);
    if (!task.failure && !runner_call(runner, &task, &why)) task_fail(&task, &why);
    encode_result_line(&task);
    bool same = strcmp(text_string(&task.output), text_string(&earlier->witness)) == 0;
    task_destroy(&task, examples->arguments->entry->param_count);
    return same;
}

/* Another kind of CPU may round differently, so a difference is no reason to refuse. A GPU's says nothing at all. */
void resume_check_witness(const EarlierResults *earlier, const char *path, const ExampleFile *examples,
                          RunnerOptions options)
{
    if (earlier->witness_number == 0 || options.device != DEVICE_CPU) return;
    options.first_index += earlier->witness_number - 1;
    options.repeat = 1;
    Error ignored; /* The job's own runner will meet it too. */
    Runner *runner = runner_new(examples->arguments, &options, &ignored);
    if (runner && !gives_witness(earlier, examples, runner))
        fprintf(stderr,
                "%s:%lld: warning: this example now gives another result; if the model, arguments or options have "
                "changed, start again without --resume\n",
                path, (long long)earlier->witness_number);
    runner_free(runner);
}

void earlier_results_free(EarlierResults *earlier)
{
    text_free(&earlier->witness);
    text_free(&earlier->witness_example);
}
