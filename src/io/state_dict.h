/* state_dict.h: finding the weights among all that a checkpoint holds. Its values are from pickle_read_inert. */
#pragma once

#include "io/pickle.h"

/* A dict of any class. */
typedef struct {
    const List *list; /* Keys and values in turn, */
    bool has_pairs;   /* or, as Python 2 saved an OrderedDict, a list of [key, value]. */
    size_t count;
} Mapping;

/* The key is NULL if it is not a string. */
Value mapping_entry(const Mapping *mapping, size_t position, const String **key);
bool record_is_tensor(Value value); /* Of any kind, also one that tsi lacks. */

/* If it is not plain which dict is meant, the error says what the file holds. */
bool state_dict_find(Value root, Mapping *found, Error *err);
/* Replaces a Dict[str, Tensor] by one without the prefix that DataParallel or torch.compile gave to every key. */
bool state_dict_unwrap(Value *dict, Error *err);
