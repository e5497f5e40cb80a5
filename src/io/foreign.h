/* foreign.h: files that people give in place of a model or of data, so that a refusal can say what each is. */
#pragma once

#include "base/error.h"

/* Each gives the rest of a sentence that starts with the file's name, or NULL if it does not know the file. */
const char *foreign_file_advice(const char *bytes, size_t size);
const char *foreign_entry_advice(const char *name); /* By an entry of a zip file that holds no TorchScript. */

/* "a Parquet file", by its first bytes, or NULL. Text can start as some of these do, so ask only of what is refused. */
const char *foreign_format_name(const char *bytes, size_t size);
/* Refuses a file that has one of those formats where text is wanted. */
bool check_is_text(const char *bytes, size_t size, const char *path, Error *err);
