#include "io/lines.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>

#include "base/clock.h"
#include "io/file.h"

enum { READ_SIZE = 1 << 16 };

size_t byte_order_mark_length(const char *bytes, size_t length)
{
    return length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

bool looks_like_utf16(const char *bytes, size_t length)
{
    if (length < 2) return false;
    return memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0 || !bytes[0] != !bytes[1];
}

static bool refuse_utf16(const char *path, Error *err)
{
    return error_set(err, "%s is not UTF-8; save it as UTF-8", path);
}

size_t utf8_valid_length(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length) {
        utf8proc_int32_t character;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)bytes + at, length - at, &character);
        if (size <= 0) break;
        at += size;
    }
    return at;
}

static bool push_line(List *lines, const char *path, const char *bytes, size_t length, Error *err)
{
    if (utf8_valid_length(bytes, length) < length)
        return error_set(err, "%s:%zu: this line is not UTF-8; save the file as UTF-8", path, lines->count + 1);
    Value line;
    if (!string_new(bytes, length, &line, err)) return false;
    bool ok = list_push(lines, line, err);
    value_release(line);
    return ok;
}

static bool split_lines(const char *path, const Text *text, List *lines, Error *err)
{
    const char *bytes = text_string(text);
    if (looks_like_utf16(bytes, text->length)) return refuse_utf16(path, err);
    for (size_t start = byte_order_mark_length(bytes, text->length); start < text->length;) {
        size_t end = start;
        while (end < text->length && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        if (!push_line(lines, path, bytes + start, end - start, err)) return false;
        start = end + (bytes[end] == '\r' && bytes[end + 1] == '\n' ? 2 : 1);
    }
    return true;
}

bool text_file_read_lines(const char *path, const PathGuard *guard, Value *result, Error *err)
{
    Text text = {0};
    Value lines = value_none();
    bool ok = file_load_text(path, guard, &text, err) && list_new(NULL, VALUE_LIST, 0, &lines, err) &&
              split_lines(path, &text, lines.list, err);
    text_free(&text);
    if (!ok) value_release(lines);
    *result = ok ? lines : value_none();
    return ok;
}

bool line_reader_open(LineReader *reader, const char *path, Error *err)
{
    bool piped = strcmp(path, "-") == 0;
    *reader = (LineReader){.name = piped ? "<stdin>" : path, .fd = piped ? STDIN_FILENO : file_open(path, err)};
    struct stat status;
    if (reader->fd < 0) return false;
    if (fstat(reader->fd, &status) != 0 || !S_ISREG(status.st_mode)) return true;
    off_t start = lseek(reader->fd, 0, SEEK_CUR);
    reader->size = status.st_size - start;
    char first[2]; /* So that the file is refused before a job has emptied its output. */
    bool is_wide =
        pread(reader->fd, first, sizeof first, start) == sizeof first && looks_like_utf16(first, sizeof first);
    return !is_wide || refuse_utf16(reader->name, err);
}

double line_reader_share(const LineReader *reader)
{
    if (reader->ended && reader->start == reader->buffer.length) return 1;
    return reader->size > 0 && reader->taken <= reader->size ? (double)reader->taken / (double)reader->size : 0;
}

void line_reader_close(LineReader *reader)
{
    if (reader->fd > STDIN_FILENO) close(reader->fd);
    text_free(&reader->buffer);
    *reader = (LineReader){0};
}

static bool wait_for_input(int fd, double *patience)
{
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    if (poll(&watch, 1, patience ? 0 : -1) > 0 || !patience) return true;
    if (*patience <= 0) return false;
    double start = clock_seconds();
    int ready = poll(&watch, 1, (int)(*patience * 1000) + 1);
    *patience -= clock_seconds() - start;
    return ready > 0;
}

static void drop_returned_lines(LineReader *reader)
{
    if (reader->start == 0) return;
    Text *buffer = &reader->buffer;
    buffer->length -= reader->start;
    memmove(buffer->data, buffer->data + reader->start, buffer->length + 1);
    reader->searched -= reader->start;
    reader->start = 0;
}

/* A CR that no LF is known to follow becomes one, so that its line need not wait for more input. */
static void append_chunk(LineReader *reader, char *chunk, size_t count)
{
    char *end = chunk + count;
    if (count > 0 && reader->after_return && *chunk == '\n') chunk++;
    reader->after_return = count > 0 && end[-1] == '\r';
    for (char *at = chunk; (at = memchr(at, '\r', end - at)); at++) {
        if (at + 1 == end || at[1] != '\n') *at = '\n';
    }
    text_append(&reader->buffer, chunk, end - chunk);
}

static bool refill(LineReader *reader, Error *err)
{
    drop_returned_lines(reader);
    if (reader->buffer.length > MAX_LINE_BYTES)
        return error_set(err, "%s:%lld: this line is over the limit of %zu MiB", reader->name,
                         (long long)reader->line_number + 1, MAX_LINE_BYTES >> 20);
    char chunk[READ_SIZE];
    ssize_t count = read(reader->fd, chunk, sizeof chunk);
    if (count < 0) return errno == EINTR || errno == EAGAIN || file_error("read", reader->name, err);
    reader->ended = count == 0;
    append_chunk(reader, chunk, count);
    if (!reader->buffer.failed) return true;
    error_fill(err, ERROR_MEMORY, (Span){0}, "%s:%lld: out of memory, after %zu MiB of this line", reader->name,
               (long long)reader->line_number + 1, reader->buffer.length >> 20);
    return false;
}

/* Finds a whole line in the buffer, and moves past it. */
static bool take_line(LineReader *reader, const char **bytes, size_t *length)
{
    const char *data = text_string(&reader->buffer);
    size_t size = reader->buffer.length;
    const char *end = memchr(data + reader->searched, '\n', size - reader->searched);
    reader->searched = size;
    if (!end && !(reader->ended && reader->start < size)) return false;
    *bytes = data + reader->start;
    *length = (end ? end : data + size) - *bytes;
    reader->start = reader->searched = end ? (size_t)(end + 1 - data) : size;
    reader->taken += (int64_t)*length + (end != NULL);
    reader->line_number++;
    return true;
}

ReadStatus line_reader_next(LineReader *reader, double *patience, Text *line, Error *err)
{
    for (;;) {
        const char *bytes;
        size_t length;
        if (take_line(reader, &bytes, &length)) {
            if (reader->line_number == 1 && looks_like_utf16(bytes, length)) {
                refuse_utf16(reader->name, err);
                return READ_FAILED;
            }
            size_t mark = byte_order_mark_length(bytes, length); /* On any line, as `cat` leaves them. */
            if (mark + strspn(bytes + mark, " \t\r") >= length) continue;
            text_append(line, bytes + mark, length - mark);
            return READ_ITEM;
        }
        if (reader->ended) return READ_END;
        if (!wait_for_input(reader->fd, patience)) return READ_PAUSED;
        if (!refill(reader, err)) return READ_FAILED;
    }
}
