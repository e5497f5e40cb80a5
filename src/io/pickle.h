/* pickle.h: the part of Python's pickle format that TorchScript writes. It builds values, and runs nothing.
 * Numbers, strings, devices and tensors come out as themselves. Containers carry no types, and a dict is only its keys
 * and values in turn. Whatever a class of the archive makes is an object of two items: the class's qualified name, and
 * the state (or the enum's value). Containers may be shared, and may hold themselves. */
#pragma once

#include "runtime/value/value.h"

enum { MAX_PICKLE_BYTES = 256 << 20 };

/* Reads the storage that a tensor names, which must have at least `size` bytes. */
typedef struct {
    Storage *(*read)(void *data, const char *key, size_t size, Error *err);
    void *data;
} StorageReader;

typedef struct {
    Value root; /* Borrowed from `made`. */
    Value made; /* A list that owns every value. */
    size_t size;
} Pickle;

/* Whether or not this succeeds, finish with pickle_free. */
bool pickle_read(Pickle *pickle, const char *bytes, size_t size, StorageReader storages, Error *err);
void pickle_free(Pickle *pickle); /* Empties its containers. Accepts a zeroed one. */
