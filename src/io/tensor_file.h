/* tensor_file.h: files of named tensors, safetensors, npz or a checkpoint from torch.save, or an index of shards. */
#pragma once

#include "io/file.h"
#include "runtime/value/value.h"

bool tensor_file_matches(const Storage *file); /* By its first bytes. */
bool path_is_tensor_file(const char *path);    /* By its name. */
bool path_is_checkpoint(const char *path);

typedef enum {
    READ_WEIGHTS,   /* A Dict[str, Tensor]. */
    READ_SHARD,     /* The same, with every name as it was saved. */
    READ_ARGUMENTS, /* The same as weights, with a placeholder for each other value, lest a default take its place. */
    READ_TENSOR,    /* The Tensor that a checkpoint or an npy file holds alone. */
    READ_EITHER,    /* Weights, or the one tensor of a checkpoint. */
} TensorFileUse;

/* An index is known by its name; otherwise the first bytes tell the format. Parsing uses the bytes of `file` up. */
bool tensor_file_parse(Storage *file, const char *path, const PathGuard *guard, TensorFileUse use, Value *result,
                       Error *err);
bool tensor_file_read_as(const char *path, const PathGuard *guard, TensorFileUse use, Value *result, Error *err);
bool tensor_file_read(const char *path, const PathGuard *guard, Value *result, Error *err); /* As weights. */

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
