/* torch_zip.h: the zip file that PyTorch writes, for an archive or a checkpoint. All its entries are in one folder. */
#pragma once

#include <zip.h>

#include "runtime/tensor/storage.h"

typedef struct {
    zip_t *zip;
    zip_source_t *source;
    Storage *file;    /* Borrowed. Entries are views of it where they can be. */
    const char *root; /* Starts with the folder's name and its slash, */
    size_t root_length;
    size_t unread; /* Bytes of the file. Entries that overlap could otherwise unpack to any size. */
} TorchZip;

/* Errors name `path`. Whether or not this succeeds, finish with torch_zip_close. */
bool torch_zip_open(TorchZip *zip, Storage *file, const char *path, Error *err);
void torch_zip_close(TorchZip *zip);
const char *torch_zip_name(const TorchZip *zip, zip_int64_t index); /* With the root. */

/* Takes for the root the folder that has this entry. False if none has. */
bool torch_zip_enter(TorchZip *zip, const char *name);
bool torch_zip_check(TorchZip *zip, Error *err); /* The unpacked size, and the byte order. */

zip_int64_t torch_zip_find(const TorchZip *zip, const char *folder, const char *name); /* Negative if there is none. */
/* Each checks the entry's checksum. */
Storage *torch_zip_read(TorchZip *zip, zip_int64_t index, size_t limit, Error *err);
Storage *torch_zip_read_named(TorchZip *zip, const char *folder, const char *name, size_t limit, Error *err);
/* It must have at least `size` bytes. */
Storage *torch_zip_read_storage(TorchZip *zip, const char *folder, const char *key, size_t size, Error *err);
