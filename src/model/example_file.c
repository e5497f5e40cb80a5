#include "model/example_file.h"

#include <string.h>

#include "base/memory.h"

bool example_file_open(ExampleFile *file, const char *path, const Arguments *arguments, Error *err)
{
    *file = (ExampleFile){.arguments = arguments, .origin = strcmp(path, "-") == 0 ? NULL : path};
    return line_reader_open(&file->lines, path, err);
}

void example_file_close(ExampleFile *file)
{
    line_reader_close(&file->lines);
    dtype_agreement_destroy(&file->dtypes);
}

ReadStatus example_file_read(ExampleFile *file, double *patience, Task *task, Error *err)
{
    ReadStatus status = line_reader_next(&file->lines, patience, &task->input, err);
    task->line_number = file->lines.line_number;
    return status;
}

static bool decode(const ExampleFile *file, const PathGuard *guard, Task *task, Error *err)
{
    if (task->input.failed) return error_out_of_memory(err);
    json_t *json = json_parse(task->input.data, task->input.length, file->lines.name, task->line_number, err);
    if (!json) return error_set(err, "%s; each line must be one whole JSON object", err->message);
    const json_t *id = json_object_get(json, "id");
    if (id) json_echo(id, &task->label);
    task->own = mem_zeroed(file->arguments->entry->param_count, sizeof *task->own, err);
    JsonOptions options = {.origin = file->origin, .guard = guard, .inferred = &task->inferred};
    bool ok = task->own && arguments_read_object(file->arguments, json, &options, task->own, &task->remarks, err) &&
              arguments_check_complete(file->arguments, task->own, err) &&
              (!(task->label.failed || task->inferred.failed) || error_out_of_memory(err));
    if (!ok) error_prefix(err, "%s:%lld", file->lines.name, (long long)task->line_number);
    json_decref(json);
    return ok;
}

void example_file_decode(const ExampleFile *file, const PathGuard *guard, Task *task)
{
    Error err;
    if (!decode(file, guard, task, &err)) task_fail(task, &err);
}

bool example_file_check(ExampleFile *file, const Task *task, Error *err)
{
    return task->failure ||
           dtype_agreement_add(&file->dtypes, &task->inferred, file->lines.name, task->line_number, err);
}
