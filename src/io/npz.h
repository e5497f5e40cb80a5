/* npz.h: NumPy's zip archive of npy files. */
#pragma once

#include "io/file.h"
#include "runtime/value/value.h"

struct zip;

bool zip_matches(const char *bytes, size_t size);
/* Refuses a zip archive that claims to unpack to far more than any real one of its size. */
bool zip_check_unpacked_size(struct zip *archive, size_t file_size, Error *err);
/* An entry that is no tensor becomes a placeholder, whose error names `path`. */
bool npz_parse(const Storage *file, const char *path, List *dict, Error *err);
bool npz_check_name(const char *name, size_t length, Error *err); /* The next needs this to hold. */
bool npz_write(NewFile *file, const List *dict, Error *err);
