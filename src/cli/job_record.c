#include "cli/job_record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/digest.h"
#include "io/file.h"
#include "io/json.h"

enum { VERSION = 1, DIGITS = 8, LONGEST_ENTRY = 64 };
#define SUFFIX ".job"
#define CLOSING "]}\n"

bool job_record_is_due(const Options *options)
{
    const char *out = options_out_path(options);
    return options->examples && !options->emit && out && path_ends_with(out, ".jsonl") && !path_is_special(out);
}

/* Beside the file itself, by whichever symbolic link it is reached. */
void job_record_path(const char *out, Text *path)
{
    path_follow_links(out, path);
    text_puts(path, SUFFIX);
}

RecordEntry job_record_entry(const Task *task, const char *line, size_t length)
{
    return (RecordEntry){.example = (uint32_t)task->input_digest,
                         .result = (uint32_t)digest_add(0, line, length),
                         .files = (uint32_t)task->files_digest};
}

bool job_record_open(JobRecord *record, const char *out, const JobSettings *settings, Error *err)
{
    *record = (JobRecord){.fd = -1};
    job_record_path(out, &record->path);
    if (record->path.failed || settings->failed) return error_out_of_memory(err);
    if (path_is_special(record->path.data)) return error_set(err, "%s is not a plain file", record->path.data);
    record->fd = file_scratch(record->path.data, err);
    text_printf(&record->unwritten, "{\"version\": %d, \"settings\": ", VERSION);
    json_echo(settings->json, &record->unwritten);
    text_puts(&record->unwritten, ", \"examples\": [\n");
    return record->fd >= 0;
}

/* Not by printf, which is slow beside the smallest examples. */
static void write_digest(char before, uint32_t digest, Text *out)
{
    char digits[1 + DIGITS] = {before};
    for (int i = DIGITS; i > 0; i--, digest >>= 4)
        digits[i] = "0123456789abcdef"[digest & 15];
    text_append(out, digits, sizeof digits);
}

void job_record_add(JobRecord *record, RecordEntry entry)
{
    if (!record->path.data) return;
    text_putc(&record->unwritten, record->count++ > 0 ? ',' : ' ');
    write_digest('"', entry.example, &record->unwritten);
    write_digest(' ', entry.result, &record->unwritten);
    if (entry.files != 0) write_digest(' ', entry.files, &record->unwritten);
    text_puts(&record->unwritten, "\"\n");
}

bool job_record_flush(JobRecord *record, Error *err)
{
    Text *text = &record->unwritten;
    if (!record->path.data || (text->length == 0 && !text->failed)) return true;
    text_puts(text, CLOSING);
    if (text->failed) return error_out_of_memory(err);
    bool ok =
        file_write_all(record->fd, text->data, text->length, record->path.data, err) &&
        (lseek(record->fd, -(off_t)strlen(CLOSING), SEEK_CUR) >= 0 || file_error("write", record->path.data, err));
    text_clear(text);
    return ok;
}

bool job_record_publish(JobRecord *record, Error *err)
{
    if (!record->path.data) return true;
    const char *path = record->path.data;
    if (!job_record_flush(record, err) || !file_replace_by_copy(path, record->fd, err)) return false;
    close(record->fd);
    record->fd = open(path, O_WRONLY | O_CLOEXEC);
    return (record->fd >= 0 && lseek(record->fd, -(off_t)strlen(CLOSING), SEEK_END) >= 0) ||
           file_error("write", path, err);
}

void job_record_close(JobRecord *record)
{
    if (record->path.data && record->fd >= 0) close(record->fd);
    text_free(&record->path);
    text_free(&record->unwritten);
}

/* The first line is a whole record once its brackets are closed. */
static json_t *read_header(FILE *file)
{
    char *line = NULL;
    size_t capacity = 0;
    Text text = {0};
    if (getline(&line, &capacity, file) > 0) text_printf(&text, "%s" CLOSING, line);
    json_t *header = json_loads(text_string(&text), JSON_DISABLE_EOF_CHECK, NULL);
    text_free(&text);
    free(line);
    return header;
}

static bool count_entries(RecordReader *reader, Error *err)
{
    off_t first = ftello(reader->file);
    for (RecordEntry entry; record_reader_next(reader, &entry);)
        reader->count++;
    return (!ferror(reader->file) && fseeko(reader->file, first, SEEK_SET) == 0) ||
           file_error("read", reader->path.data, err);
}

bool record_reader_open(RecordReader *reader, const char *out, Error *err)
{
    *reader = (RecordReader){0};
    job_record_path(out, &reader->path);
    if (reader->path.failed) return error_out_of_memory(err);
    const char *path = reader->path.data;
    if (path_is_special(path)) return true;
    reader->file = fopen(path, "re");
    if (!reader->file) return errno == ENOENT || errno == ENAMETOOLONG || file_error("read", path, err);
    reader->header = read_header(reader->file);
    reader->settings = json_object_get(reader->header, "settings");
    json_int_t version = json_integer_value(json_object_get(reader->header, "version"));
    if (version > VERSION)
        return error_set(err, "%s is a job record of version %lld, and this tsi reads version %d", path,
                         (long long)version, VERSION);
    if (version != VERSION || !json_is_object(reader->settings))
        return error_set(err, "%s is damaged; remove it, and a sample of the results is computed again instead", path);
    return count_entries(reader, err);
}

/* Moves past the digest, if there is one there. */
static bool read_digest(const char **at, char before, uint32_t *digest)
{
    if (**at != before || strspn(*at + 1, "0123456789abcdef") != DIGITS) return false;
    *digest = (uint32_t)strtoul(*at + 1, NULL, 16);
    *at += 1 + DIGITS;
    return true;
}

bool record_reader_next(RecordReader *reader, RecordEntry *entry)
{
    char line[LONGEST_ENTRY] = {0};
    if (!fgets(line, sizeof line, reader->file)) return false;
    *entry = (RecordEntry){0};
    const char *at = line + 1;
    if (!read_digest(&at, '"', &entry->example) || !read_digest(&at, ' ', &entry->result)) return false;
    read_digest(&at, ' ', &entry->files);
    return strcmp(at, "\"\n") == 0;
}

void record_reader_close(RecordReader *reader)
{
    if (reader->file) fclose(reader->file);
    json_decref(reader->header);
    text_free(&reader->path);
}
