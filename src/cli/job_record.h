/* job_record.h: the file beside a job's .jsonl that says what its lines were computed from. It is one JSON object:
 *
 *     {"version": 1, "settings": {...}, "examples": [
 *      "5d1e09a2 77c0b3f4"
 *     ,"0b9f6c1d e2a45d80 93fa0c27"
 *     ]}
 *
 * Each line of the output has an entry: digests of its example, of the line itself, and of any files that the example
 * names. Entries are written before their lines, over the closing brackets, so the cost does not grow with the job.
 * Wherever a job is killed, its record has an entry for every line. A reader takes the entries that are whole. */
#pragma once

#include <stdio.h>

#include "cli/job_settings.h"
#include "cli/options.h"

typedef struct {
    uint32_t example, result, files;
} RecordEntry;

bool job_record_is_due(const Options *options); /* The results of a batch go to a plain .jsonl file. */
void job_record_path(const char *out, Text *path);
RecordEntry job_record_entry(const Task *task, const char *line, size_t length);

/* It grows in a scratch file, and leaves an earlier record as it is until it is published. */
typedef struct {
    Text path;
    int fd;
    int64_t count;
    Text unwritten;
} JobRecord;

/* Finish with job_record_close, even if this fails. Calls on a record that is closed or zeroed do nothing. */
bool job_record_open(JobRecord *record, const char *out, const JobSettings *settings, Error *err);
void job_record_add(JobRecord *record, RecordEntry entry);
bool job_record_flush(JobRecord *record, Error *err);
bool job_record_publish(JobRecord *record, Error *err);
void job_record_close(JobRecord *record);

typedef struct {
    Text path;
    FILE *file; /* NULL if there is no record. */
    json_t *header;
    const json_t *settings;
    int64_t count; /* Of whole entries. */
} RecordReader;

/* Refuses a record that is damaged, or of another version. Finish with record_reader_close, even if this fails. */
bool record_reader_open(RecordReader *reader, const char *out, Error *err);
bool record_reader_next(RecordReader *reader, RecordEntry *entry); /* False after the last. */
void record_reader_close(RecordReader *reader);                    /* Accepts a zeroed one. */
