#include "schedule/example_file.h"

#include <string.h>

#include "base/memory.h"

bool example_file_open(ExampleFile *file, const char *path, Binder *binder, Error *err)
{
    *file = (ExampleFile){.binder = binder, .origin = strcmp(path, "-") == 0 ? NULL : path};
    return example_reader_open(&file->reader, path, err);
}

void example_file_close(ExampleFile *file)
{
    example_reader_close(&file->reader);
    dtype_agreement_destroy(&file->dtypes);
}

ReadStatus example_file_read(ExampleFile *file, double *patience, Task *task, Error *err)
{
    ReadStatus status = example_reader_next(&file->reader, patience, &task->input, err);
    task->line_number = file->reader.line_number;
    task->item_number = file->reader.item_number;
    return status;
}

static bool blame(const ExampleFile *file, const Task *task, Error *err)
{
    if (task->item_number > 0) error_prefix(err, "example %lld of the array", (long long)task->item_number);
    error_prefix(err, "%s:%lld", file->reader.name, (long long)task->line_number);
    return false;
}

static json_t *parse(const ExampleFile *file, const Task *task, Error *err)
{
    bool is_line = task->item_number == 0; /* An item's columns are not the file's. */
    const char *name = is_line ? file->reader.name : NULL;
    json_t *json = json_parse(task->input.data, task->input.length, name, task->line_number, err);
    if (json) return json;
    if (!is_line) {
        blame(file, task, err);
    } else if (err->kind != ERROR_MEMORY) {
        error_set(err, "%s; each line must be one whole JSON object", err->message);
    }
    return NULL;
}

static bool read_arguments(const ExampleFile *file, const ConformOptions *options, Task *task, Error *err)
{
    if (task->input.failed) {
        error_out_of_memory(err);
        return blame(file, task, err);
    }
    json_t *json = parse(file, task, err);
    if (!json) return false;
    const json_t *id = json_object_get(json, "id");
    if (id) json_echo(id, &task->label);
    const Arguments *declared = &file->binder->declared;
    task->own = mem_zeroed(declared->entry->param_count, sizeof *task->own, err);
    bool ok = task->own && arguments_read_object(declared, json, options, task->own, &task->remarks, err) &&
              arguments_check_complete(declared, task->own, err);
    json_decref(json);
    return ok || blame(file, task, err);
}

static bool decode(const ExampleFile *file, const PathGuard *guard, Task *task, Error *err)
{
    ConformOptions options = {.origin = file->origin, .guard = guard, .inferred = &task->inferred};
    if (!task->is_deferred && !read_arguments(file, &options, task, err)) return false;
    bool ok = binder_choose(file->binder, task->own, &options, task->is_deferred, &task->arguments, err) &&
              (!(task->label.failed || task->inferred.failed) || error_out_of_memory(err));
    task->is_deferred |= ok && !task->arguments;
    /* What does not compile has its place in the source. */
    return ok || (!err->span.source && blame(file, task, err));
}

void example_file_decode(const ExampleFile *file, const PathGuard *guard, Task *task)
{
    Error err;
    if (!decode(file, guard, task, &err)) task_fail(task, &err);
}

bool example_file_check(ExampleFile *file, const Task *task, Error *err)
{
    return task->failure || dtype_agreement_add(&file->dtypes, task, err) || blame(file, task, err);
}
