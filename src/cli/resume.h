/* resume.h: finding where an earlier run of `tsi batch` stopped. */
#pragma once

#include <sys/types.h>

#include "model/example_file.h"
#include "model/runner.h"

typedef struct {
    int64_t count; /* Of whole lines, */
    off_t length;  /* and their bytes. */
    bool any_failed;
    /* The last line that holds a result, if there is one. */
    Text witness, witness_example;
    int64_t witness_number;
} EarlierResults;

/* Reads past the example of each whole line in the file. Refuses one that these examples cannot have given. */
bool resume_skip_examples(const char *path, ExampleFile *examples, EarlierResults *earlier, Error *err);
/* Computes the witness again, and warns if it comes out differently. `options` are those of the whole job. */
void resume_check_witness(const EarlierResults *earlier, const char *path, const ExampleFile *examples,
                          RunnerOptions options);
void earlier_results_free(EarlierResults *earlier);
