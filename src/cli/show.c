/* tsi show */
#include <string.h>

#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"
#include "io/extra_files.h"
#include "io/json_write.h"
#include "model/attributes.h"

static const char EXTRA[] = "extra/";

static void write_lines(const char *prefix, const Text *names, Text *out)
{
    for (size_t start = 0; start < names->length; start += strlen(names->data + start) + 1)
        text_printf(out, "%s%s\n", prefix, names->data + start);
}

static bool write_names(Model *model, Text *out, Error *err)
{
    Text attributes = {0}, files = {0};
    bool ok = model_attribute_names(model, &attributes, err) && extra_file_names(model->zip, model->path, &files, err);
    write_lines("", &attributes, out);
    write_lines(EXTRA, &files, out);
    text_free(&attributes);
    text_free(&files);
    return ok;
}

static bool write_named(Model *model, const char *name, Text *out, Error *err)
{
    if (strncmp(name, EXTRA, strlen(EXTRA)) == 0)
        return extra_file_read(model->zip, model->path, name + strlen(EXTRA), out, err);
    Value value;
    bool ok = model_read_attribute(model, name, &value, err) && json_write_value(value, out, err);
    text_putc(out, '\n');
    value_release(value);
    return ok;
}

int command_show(const Options *options)
{
    Session session;
    Text text = {0};
    Error err;
    bool ok = session_load(&session, options, &err);
    if (ok && options->operands.count == 1) ok = write_names(&session.model, &text, &err);
    for (size_t i = 1; ok && i < options->operands.count; i++)
        ok = write_named(&session.model, options->operands.items[i], &text, &err);
    int status = ok ? print_and_free(&text) : report_error(&err, EXIT_REFUSED);
    if (!ok) text_free(&text);
    session_close(&session);
    return status;
}
