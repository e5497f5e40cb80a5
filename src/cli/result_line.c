#include "cli/result_line.h"

#include <string.h>

#include "io/json_write.h"

#define ID_KEY "\"id\": "
#define RESULT_KEY "\"result\": "
#define ERROR_KEY "\"error\": "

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

/* The text may end before the prefix does. */
static bool agrees_with(const char *bytes, size_t length, const char *prefix)
{
    return memcmp(bytes, prefix, length < strlen(prefix) ? length : strlen(prefix)) == 0;
}

bool starts_as_result_line(const char *bytes, size_t length)
{
    return agrees_with(bytes, length, "{" ID_KEY) || agrees_with(bytes, length, "{" RESULT_KEY) ||
           agrees_with(bytes, length, "{" ERROR_KEY);
}

static bool ends_with(const char *bytes, size_t length, const char *suffix)
{
    return length >= strlen(suffix) && memcmp(bytes + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

/* An id may hold any JSON, so this works from the end. Within a string, a quote never follows a space. */
bool is_error_line(const char *line, size_t length)
{
    if (!ends_with(line, length, "\"}\n")) return false;
    length -= strlen("\"}\n");
    while (length > 0 && !ends_with(line, length, " \""))
        length--;
    return ends_with(line, length, ERROR_KEY "\"");
}

static bool skip(const char **at, const char *prefix)
{
    if (strncmp(*at, prefix, strlen(prefix)) != 0) return false;
    *at += strlen(prefix);
    return true;
}

bool result_line_fits(const char *line, size_t length, const Task *task)
{
    if (strlen(line) < length || !ends_with(line, length, "}\n") || !skip(&line, "{")) return false;
    if (task->label.length > 0 && !(skip(&line, ID_KEY) && skip(&line, task->label.data) && skip(&line, ", ")))
        return false;
    return skip(&line, RESULT_KEY) || skip(&line, ERROR_KEY);
}
