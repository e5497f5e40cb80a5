/* result_line.h: the line that `tsi batch` writes for an example, and how to know one again. */
#pragma once

#include "schedule/task.h"

/* Into Task.output. A result that JSON cannot hold fails the task. */
void encode_result_line(Task *task);

bool starts_as_result_line(const char *bytes, size_t length); /* The bytes may stop anywhere in the line. */
bool is_error_line(const char *line, size_t length);
/* Whether the whole line has the example's id, or none if that has none, and then a result or an error. */
bool result_line_fits(const char *line, size_t length, const Task *task);
