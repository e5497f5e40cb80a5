/* resume.h: are the lines in an output those of this job, and where did it stop?
 * The job record answers that for each line. Where there is none, or a limit or the release has changed, lines are
 * computed again: a sample of the results, and every error. */
#pragma once

#include <sys/types.h>

#include "cli/job_record.h"
#include "cli/line_guard.h"
#include "cli/session.h"

typedef struct {
    int64_t count; /* Of whole lines, */
    off_t length;  /* and their bytes. */
    bool any_failed;
} EarlierResults;

/* Reads past the example of each whole line in the file, and adds its entry to `record`. Changes no file. */
bool resume_check(const Session *session, ExampleFile *examples, const LineGuard *guard, JobRecord *record,
                  EarlierResults *earlier, Error *err);
