/* tensor_file.h: files of named tensors, safetensors or npz, or an index of shards. */
#pragma once

#include "io/file.h"
#include "runtime/value/value.h"

bool tensor_file_matches(const Storage *file); /* By its first bytes. */
bool path_is_tensor_file(const char *path);    /* By its name. */
/* These give a Dict[str, Tensor]. An index is known by its name; otherwise the first bytes tell the format. */
bool tensor_file_parse(Storage *file, const char *path, const PathGuard *guard, Value *result, Error *err);
bool tensor_file_read(const char *path, const PathGuard *guard, Value *result, Error *err);

/* Collects results on disk, and writes the file at the end, in the format that its extension names. */
typedef struct TensorWriter TensorWriter;

TensorWriter *tensor_writer_new(const char *path, Error *err); /* Borrows the path. */
void tensor_writer_free(TensorWriter *writer);                 /* Accepts NULL. */
/* The tensors and numbers in `value`, as a Dict[str, Tensor] whose keys start with `name`. */
bool tensor_writer_flatten(const TensorWriter *writer, const char *name, Value value, Value *result, Error *err);
bool tensor_writer_add(TensorWriter *writer, const List *dict, Error *err);
bool tensor_writer_commit(TensorWriter *writer, Error *err);

/* Refuses a type that may hold text. */
bool type_fits_tensor_file(const Type *type, Error *err);
