/* pickle.h: Python's pickle format, in its binary protocols. Reading builds values, and runs nothing.
 * Numbers and strings come out as themselves. Containers carry no types, and a dict is only its keys and values in
 * turn. Containers may be shared, and may hold themselves. */
#pragma once

#include "runtime/value/value.h"

enum { MAX_PICKLE_BYTES = 256 << 20, MAX_INERT_OPCODES = 1 << 24 };

/* Reads the storage that a tensor names, which must have at least `size` bytes. */
typedef struct {
    Storage *(*read)(void *data, const char *key, size_t size, Error *err);
    void *data;
} StorageReader;

typedef struct {
    Value root;     /* Borrowed from `made`, */
    Value storages; /* as is this dict of those that it names, by key. */
    Value made;     /* A list that owns every value. */
    size_t size;    /* Bytes up to the pickle's end, where another may start. */
} Pickle;

/* Whether or not reading succeeds, finish with pickle_free. */
void pickle_free(Pickle *pickle); /* Empties its containers. Accepts a zeroed one. */

/* What TorchScript writes, and nothing else. Devices and tensors come out as themselves. Whatever a class of the
 * archive makes is an object of two items: the class's qualified name, and the state (or the enum's value).
 * So is what runtime/native_classes.h lists. A quantised tensor's state is its integers and their parameters. */
bool pickle_read(Pickle *pickle, const char *bytes, size_t size, StorageReader storages, Error *err);

/* Whatever Python writes. Each thing that Python would make by a call is a record of that call: an object with the
 * items below. A storage is one too, with its description as the arguments. Anything else is only a name. */
bool pickle_read_inert(Pickle *pickle, const char *bytes, size_t size, Error *err);

enum { RECORD_NAME, RECORD_ARGUMENTS, RECORD_STATE, RECORD_ENTRIES /* A dict, or None. */, RECORD_ITEMS };

/* These give "" or None for a value that has no such part. */
const char *record_name(Value value);
Value record_part(Value value, int part);
Value record_storage(Value value); /* Its description, whose key is a string. */
Value tuple_item(Value tuple, size_t position);
