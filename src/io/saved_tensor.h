/* saved_tensor.h: how PyTorch's pickles describe storages and tensors, in archives and checkpoints alike. */
#pragma once

#include "runtime/value/value.h"

#define MAX_SAVED_ELEMENTS ((int64_t)1 << 48)

/* The items of a storage's description. The first is "storage", and only the older format has the last. */
enum { STORAGE_CLASS = 1, STORAGE_KEY, STORAGE_DEVICE, STORAGE_COUNT, STORAGE_VIEW };

typedef struct {
    const char *name;  /* "torch.FloatStorage" */
    const char *dtype; /* "float32". tsi may lack it. */
    size_t width;
} StorageClass;

const StorageClass *storage_class_find(const char *name); /* NULL if there is none. */

/* From a tuple that starts (storage, offset, sizes, strides). Refuses a tensor that reaches past `elements`. */
bool saved_layout(Value arguments, int64_t elements, Layout *layout, Error *err);
bool saved_layout_check(Layout *layout, int64_t elements, Error *err); /* The same, for one that is filled in. */
/* Files may say true with any byte but 0; kernels expect 1. */
void storage_normalize_bools(Storage *storage);
