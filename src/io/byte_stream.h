/* byte_stream.h: the bytes of a file or a pipe as they arrive, unpacked if they are gzip. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum { READ_ITEM, READ_PAUSED, READ_END, READ_FAILED } ReadStatus;

typedef struct ByteStream ByteStream;

ByteStream *byte_stream_new(int fd, const char *name, Error *err); /* Borrows both. */
void byte_stream_free(ByteStream *stream);                         /* Accepts NULL. */

/* Gives at least one byte, which stay valid, and may be changed, until the next call.
 * Time spent waiting for them comes off `*patience`, in seconds; NULL waits for ever. */
ReadStatus byte_stream_read(ByteStream *stream, double *patience, char **bytes, size_t *count, Error *err);

bool byte_stream_is_file(const ByteStream *stream); /* Reading it never waits for a writer. */
bool byte_stream_is_gzip(const ByteStream *stream); /* Known after the first read. */
/* How much of the input was needed for all but the last `unused` bytes given, from 0 to 1; 0 if its size is unknown. */
double byte_stream_share(const ByteStream *stream, size_t unused);
