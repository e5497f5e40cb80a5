/* unpickler.h: what the pickle machine shares with its two dialects. Its values are all borrowed from Pickle.made.
 * A global on the stack is an object of one item, its dotted name. */
#pragma once

#include "io/pickle.h"

typedef struct {
    Pickle *pickle;
    StorageReader reader;
    Error *err;
} Unpickler;

/* What stands in for each step at which Python would run code. */
typedef struct {
    size_t max_opcodes;
    bool (*global)(Unpickler *unpickler, Value name, Value *result);
    bool (*call)(Unpickler *unpickler, Value callee, Value arguments, Value *result);
    bool (*new_object)(Unpickler *unpickler, Value class, Value arguments, Value *result);
    bool (*persistent)(Unpickler *unpickler, Value id, Value *result);
    bool (*set_state)(Unpickler *unpickler, Value object, Value state);
    /* To a value that is not a plain container of that `kind`. NULL refuses that. */
    bool (*add_items)(Unpickler *unpickler, Value object, ValueKind kind, const Value *items, size_t count);
    /* For what no Value can hold. `what` is as "a set". */
    bool (*other)(Unpickler *unpickler, const char *what, Value *result);
} Dialect;

bool unpickle(Unpickler *unpickler, const Dialect *dialect, const char *bytes, size_t size);

/* Hands a new value over to the pickle. */
bool unpickler_keep(Unpickler *unpickler, Value value);
bool unpickler_container(Unpickler *unpickler, ValueKind kind, const Value *items, size_t count, Value *result);
bool unpickler_append(Unpickler *unpickler, List *list, const Value *items, size_t count);
