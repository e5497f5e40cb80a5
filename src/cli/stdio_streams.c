#include "cli/stdio_streams.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "io/file.h"

static ssize_t write_waiting(void *fd, const char *bytes, size_t size)
{
    Error ignored; /* The stream's user looks at errno. */
    return file_write_all(*(const int *)fd, bytes, size, "", &ignored) ? (ssize_t)size : 0;
}

static void replace_stream(FILE **stream, const int *fd, char *buffer, int mode)
{
    FILE *waiting = fopencookie((void *)fd, "w", (cookie_io_functions_t){.write = write_waiting});
    if (!waiting) return;
    setvbuf(waiting, buffer, mode, PIPE_BUF);
    *stream = waiting;
}

void stdio_streams_init(void)
{
    static const int out = STDOUT_FILENO, err = STDERR_FILENO;
    static char buffer[PIPE_BUF]; /* No more than a ready pipe takes without blocking. */
    replace_stream(&stdout, &out, buffer, isatty(out) ? _IOLBF : _IOFBF);
    replace_stream(&stderr, &err, NULL, _IONBF);
}
