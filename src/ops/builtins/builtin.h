/* builtin.h: what the builtins share. See op.h for how they are called. */
#pragma once

#include "runtime/op.h"

#define UNUSED __attribute__((unused))

/* Flags of operators that move items without looking at them. */
enum { OP_MOVES = OP_STRUCTURAL | OP_ALIASES, OP_EDITS = OP_MOVES | OP_WRITES };

/* Hands over a container if filling it succeeded, and otherwise releases it. */
static inline bool give_if(bool filled, Value *result, Value container)
{
    if (filled) return give(result, container);
    value_release(container);
    return false;
}

/* Counts a negative index from the end. `what` is "list" or the like. */
static inline bool wrap_index(int64_t index, size_t length, const char *what, size_t *wrapped, Error *err)
{
    *wrapped = index < 0 ? (size_t)index + length : (size_t)index;
    if (*wrapped < length) return true;
    return error_set(err, "%s index %lld is out of range for length %zu", what, (long long)index, length);
}

/* As wrap_index, but an index beyond either end means that end. */
static inline size_t clamp_index(int64_t index, size_t length)
{
    if (index < 0) return index < -(int64_t)length ? 0 : (size_t)index + length;
    return (size_t)index < length ? (size_t)index : length;
}

typedef struct {
    int64_t start, step;
    size_t count;
} Slice;

/* `bounds` are start, stop and step, each an int or None. */
bool slice_resolve(const Value *bounds, size_t length, Slice *slice, Error *err);
uint64_t range_count(int64_t start, int64_t stop, int64_t step); /* The step is not 0. */

bool container_of(Context *ctx, ValueKind kind, const Value *items, size_t count, Value *result, Error *err);
bool push_owned(List *list, Value item, Error *err); /* Consumes the item, even if it fails. */
void reverse_items(List *list, size_t start, size_t end);
/* Hands over the text as a string if writing it succeeded. Frees the text either way. */
bool give_text(bool written, Text *text, Value *result, Error *err);
/* An error of `problem`, then the value's repr. */
bool error_about(Context *ctx, const char *problem, Value value, Error *err);

bool is_truthy(Value value);                                 /* Not for a tensor. */
bool float_to_int(double number, Value *result, Error *err); /* Truncates. */
/* The only element of a tensor, as a bool, int or float. */
bool tensor_as_number(Context *ctx, const Tensor *tensor, Value *number, Error *err);
