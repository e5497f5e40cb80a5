/* archive.h: the contents of a file that torch.jit.save wrote. */
#pragma once

#include "io/pickle.h"

enum { MAX_ARCHIVE_CODE_BYTES = 64 << 20, NEWEST_ARCHIVE_VERSION = 10 };

typedef struct {
    Storage *file; /* Tensors are views of it where they can be. */
    Arena arena;
    int version;
    bool is_trace;        /* It holds the inputs that it was traced with. Not every trace does. */
    Source *sources;      /* Named as "model.pt/code/__torch__/a/b.py", */
    const char **modules; /* and as "__torch__.a.b". */
    size_t source_count;
    Pickle data, constants;
} Archive;

/* `file` is a zip file from file_load, and is retained. If it is of another kind, the error says which.
 * Whether or not this succeeds, finish with archive_free. */
bool archive_read(Archive *archive, const Storage *file, const char *path, Error *err);
void archive_free(Archive *archive); /* Accepts a zeroed one. */
