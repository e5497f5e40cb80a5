/* lines.h: text, a line at a time. */
#pragma once

#include "io/file.h"
#include "runtime/value.h"

#define MAX_TEXT_BYTES ((size_t)1 << 30)   /* For a JSON file or a text file. */
#define MAX_LINE_BYTES ((size_t)256 << 20) /* For one line of JSON Lines. */

size_t byte_order_mark_length(const char *bytes, size_t length); /* 3 or 0. */
bool looks_like_utf16(const char *bytes, size_t length);
size_t utf8_valid_length(const char *bytes, size_t length); /* Bytes before the first that is not valid. */

/* A UTF-8 file as a List[str]. Lines end as in Python's text mode, and empty ones are kept. */
bool text_file_read_lines(const char *path, const PathGuard *guard, Value *result, Error *err);

/* Reads lines as they arrive, and skips blank ones. They end in LF, CRLF or CR. */
typedef struct {
    const char *name; /* For messages. */
    int fd;
    bool ended;
    bool after_return;   /* The last read ended in CR, so an LF that comes next belongs to it. */
    int64_t line_number; /* Of the line last returned, from 1. */
    int64_t size, taken; /* Bytes that it had to give, or 0 if that is not known, and those of the lines so far. */
    Text buffer;
    size_t start, searched; /* Where the next line starts, and how far the search for its end has got. */
} LineReader;

typedef enum { READ_ITEM, READ_PAUSED, READ_END, READ_FAILED } ReadStatus;

bool line_reader_open(LineReader *reader, const char *path, Error *err); /* "-" is standard input. */
void line_reader_close(LineReader *reader);                              /* Accepts a zeroed one. */
/* How much of the input the lines so far make up, from 0 to 1. It is 0 while the end cannot be foreseen. */
double line_reader_share(const LineReader *reader);
/* Appends the next line. Time spent waiting for it comes off `*patience`, in seconds; NULL waits for ever. */
ReadStatus line_reader_next(LineReader *reader, double *patience, Text *line, Error *err);
