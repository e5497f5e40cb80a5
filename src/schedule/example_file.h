/* example_file.h: tasks from JSON Lines or a JSON array. These are a Stream's `read`, `decode` and `check`. */
#pragma once

#include "io/example_reader.h"
#include "model/binder.h"
#include "schedule/dtype_agreement.h"
#include "schedule/task.h"

typedef struct {
    Binder *binder;
    const char *origin; /* NULL for standard input. */
    ExampleReader reader;
    DTypeAgreement dtypes;
} ExampleFile;

bool example_file_open(ExampleFile *file, const char *path, Binder *binder, Error *err);
void example_file_close(ExampleFile *file); /* Accepts a zeroed one. */

ReadStatus example_file_read(ExampleFile *file, double *patience, Task *task, Error *err);
/* Task.label gets the example's "id" as JSON, and Task.remarks the keys that were ignored, each with a NUL. */
void example_file_decode(const ExampleFile *file, const PathGuard *guard, Task *task);
/* Takes decoded tasks in order, and refuses one that infers another dtype than an earlier one did. */
bool example_file_check(ExampleFile *file, const Task *task, Error *err);
