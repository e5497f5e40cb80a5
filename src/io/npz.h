/* npz.h: NumPy's zip archive of npy files. */
#pragma once

#include <zip.h>

#include "io/file.h"
#include "runtime/value/value.h"

bool zip_matches(const char *bytes, size_t size);
/* The archive owns `*source`. Finish with zip_error_fini in any case. */
zip_t *zip_open_loaded(const Storage *file, zip_source_t **source, zip_error_t *problem);
/* Refuses a zip archive that claims to unpack to far more than any real one of its size. */
bool zip_check_unpacked_size(zip_t *archive, size_t file_size, Error *err);
/* An entry that is no tensor becomes a placeholder, whose error names `path`. */
bool npz_parse(const Storage *file, const char *path, List *dict, Error *err);
bool npz_check_name(const char *name, size_t length, Error *err); /* The next needs this to hold. */
bool npz_write(NewFile *file, const List *dict, Error *err);
