/* zlib's gzread would do, but it waits to fill its buffer, and so holds back lines that have come down a pipe. */
#include "io/byte_stream.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "io/file.h"

enum { CHUNK_BYTES = 1 << 16, GZIP_FIRST_BYTE = 0x1F, GZIP_ONLY = 16 + MAX_WBITS };

struct ByteStream {
    int fd;
    const char *name;
    bool is_file, is_gzip;
    bool in_member;             /* A gzip file is a series of members, each complete in itself. */
    bool may_have_output;       /* zlib filled the last chunk. */
    int64_t size, taken, given; /* Bytes that the file has, or 0; those read from it; those handed on. */
    z_stream zlib;              /* Its input is what has been read and not yet used, also of a plain file. */
    unsigned char input[CHUNK_BYTES], output[CHUNK_BYTES];
};

ByteStream *byte_stream_new(int fd, const char *name, Error *err)
{
    ByteStream *stream = mem_zeroed(1, sizeof *stream, err);
    if (!stream) return NULL;
    stream->fd = fd;
    stream->name = name;
    struct stat status;
    stream->is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    if (stream->is_file) stream->size = status.st_size - lseek(fd, 0, SEEK_CUR);
    return stream;
}

void byte_stream_free(ByteStream *stream)
{
    if (stream && stream->is_gzip) inflateEnd(&stream->zlib);
    mem_free(stream);
}

bool byte_stream_is_file(const ByteStream *stream)
{
    return stream->is_file;
}

bool byte_stream_is_gzip(const ByteStream *stream)
{
    return stream->is_gzip;
}

double byte_stream_share(const ByteStream *stream, size_t unused)
{
    if (stream->given == 0 || stream->taken > stream->size) return 0;
    double used = (double)(stream->taken - stream->zlib.avail_in) / (double)stream->size;
    return used * (1 - (double)unused / (double)stream->given);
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

/* No text starts with gzip's first byte, and zlib checks the others. */
static bool detect_gzip(ByteStream *stream, Error *err)
{
    if (stream->input[0] != GZIP_FIRST_BYTE) return true;
    stream->is_gzip = inflateInit2(&stream->zlib, GZIP_ONLY) == Z_OK;
    return stream->is_gzip || error_out_of_memory(err);
}

static ReadStatus fetch(ByteStream *stream, double *patience, Error *err)
{
    ssize_t count;
    do {
        if (!wait_for_input(stream->fd, patience)) return READ_PAUSED;
        count = read(stream->fd, stream->input, sizeof stream->input);
    } while (count < 0 && (errno == EINTR || errno == EAGAIN));
    if (count < 0) {
        file_error("read", stream->name, err);
        return READ_FAILED;
    }
    if (count == 0 && stream->in_member) {
        error_set(err, "%s: the gzip file is cut short", stream->name);
        return READ_FAILED;
    }
    if (count == 0) return READ_END;
    if (stream->taken == 0 && !detect_gzip(stream, err)) return READ_FAILED;
    stream->taken += count;
    stream->zlib.next_in = stream->input;
    stream->zlib.avail_in = count;
    return READ_ITEM;
}

/* Block devices and tar pad a file with zeros, which gzip itself allows. */
static void skip_padding(z_stream *zlib)
{
    for (; zlib->avail_in > 0 && *zlib->next_in == 0; zlib->avail_in--)
        zlib->next_in++;
}

static bool unpack(ByteStream *stream, size_t *count, Error *err)
{
    z_stream *zlib = &stream->zlib;
    if (!stream->in_member) {
        skip_padding(zlib);
        if (zlib->avail_in == 0) return true;
        inflateReset(zlib);
    }
    zlib->next_out = stream->output;
    zlib->avail_out = sizeof stream->output;
    int code = inflate(zlib, Z_SYNC_FLUSH);
    if (code == Z_MEM_ERROR) return error_out_of_memory(err);
    if (code != Z_OK && code != Z_STREAM_END && code != Z_BUF_ERROR)
        return error_set(err, "%s: the gzip file is damaged (%s)", stream->name, zlib->msg ? zlib->msg : zError(code));
    stream->in_member = code != Z_STREAM_END;
    stream->may_have_output = stream->in_member && zlib->avail_out == 0;
    *count = sizeof stream->output - zlib->avail_out;
    return true;
}

ReadStatus byte_stream_read(ByteStream *stream, double *patience, char **bytes, size_t *count, Error *err)
{
    for (*count = 0; *count == 0;) {
        if (stream->zlib.avail_in == 0 && !stream->may_have_output) {
            ReadStatus status = fetch(stream, patience, err);
            if (status != READ_ITEM) return status;
        }
        if (!stream->is_gzip) {
            *count = stream->zlib.avail_in;
            stream->zlib.avail_in = 0;
        } else if (!unpack(stream, count, err)) {
            return READ_FAILED;
        }
    }
    *bytes = (char *)(stream->is_gzip ? stream->output : stream->input);
    stream->given += (int64_t)*count;
    return READ_ITEM;
}
