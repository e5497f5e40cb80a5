/* typing.h: how types relate and combine. A function that takes a type passes NULL on, as a failure. */
#pragma once

#include "runtime/value/type.h"

enum { MAX_TYPE_DEPTH = 32, MAX_TYPE_PARTS = 100000 };

/* What T, K and V stand for; NULL where that is not known. */
enum { TYPE_VARIABLE_COUNT = 3 };
typedef struct {
    const Type *types[TYPE_VARIABLE_COUNT];
    bool loose[TYPE_VARIABLE_COUNT]; /* Not fixed by a container, so a later argument may widen it. */
} Bindings;

const Type *type_variable(const char *name); /* NULL unless it is T, K or V. */

/* An Optional[Tensor] that may also be used as a Tensor, with a test at run time. Its address tells it from others. */
const Type *type_gradient(void);

/* As type_compound, within the limits above. */
const Type *type_build(Arena *arena, TypeKind kind, const Type *const *items, int count, Error *err);
const Type *type_list(Arena *arena, const Type *item, Error *err);
/* Flat, and with no member that another covers. A single member stands for itself. */
const Type *type_either(Arena *arena, const Type *a, const Type *b, Error *err);

/* Whether every value of `type` is a `wider` as it stands. */
bool type_is_subtype(const Type *type, const Type *wider);
bool type_is_number(const Type *type);
bool type_can_be_key(const Type *type);
bool type_is_optional(const Type *type); /* A union with None. */
/* The first member of that kind, or the type itself if it is of that kind; else NULL. Accepts NULL. */
const Type *type_member(const Type *type, TypeKind kind);
int type_field_index(const Type *type, const char *name); /* -1 if there is none. */

/* The type of a variable that is one or the other, or NULL in `result` if they have nothing in common. Unions arise
 * only with None, or within `bound`, which may be NULL. */
bool type_unify(Arena *arena, const Type *a, const Type *b, const Type *bound, const Type **result, Error *err);

/* The parts of `type` that pass and fail an isinstance test; NULL for a part that is empty.
 * In a test, Any within a container matches every item, and an empty tuple matches every tuple. */
bool type_split(Arena *arena, const Type *type, const Type *test, const Type **passing, const Type **failing,
                Error *err);

bool type_is_generic(const Type *type);
/* Learns what it can about the variables in `pattern` from a value of type `actual`. */
bool type_bind(Arena *arena, const Type *pattern, const Type *actual, Bindings *bindings, Error *err);
/* A variable that is not bound becomes Any. */
const Type *type_substitute(Arena *arena, const Type *pattern, const Bindings *bindings, Error *err);

/* For messages; "?" if memory runs out. */
const char *type_spelling(Arena *arena, const Type *type);
