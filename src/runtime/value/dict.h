/* dict.h: what the builtins need of a dict beyond dict_find and dict_set.
 * Its entries are dense, and in order of insertion unless it is shuffled: a removal from a large dict fills the gap
 * with the last entry, and keeps the order in the hash table. Only builtins with OP_STRUCTURAL or OP_STOPS_EARLY see
 * that form. The machine orders whatever the others are given, and whatever leaves it. */
#pragma once

#include "runtime/value/value.h"

static inline size_t dict_length(const List *dict)
{
    return dict->count / 2;
}

uint64_t dict_hash(Value key); /* Equal keys hash alike, also 1 and 1.0. */
/* The key, then the value, of the entry that is `position`-th in order. Cheap near either end. */
Value *dict_entry(List *dict, size_t position);
/* Releases the entry whose value was just found at `place`. Returns whether the dict may now be shuffled. */
bool dict_remove(List *dict, Value *place);
void dict_clear(List *dict);

void dict_order(List *dict);
void value_order_dicts(Value value, int example); /* At any depth. */
