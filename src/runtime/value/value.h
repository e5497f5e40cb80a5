/* value.h: what a variable holds.
 * One Value serves all active examples. Where they differ it is Lanes, with an ordinary value for each example, or
 * a Tensor that varies. Containers may hold Lanes too, so a list of varying items is still one list.
 * A container that examples write differently gives each writer a private copy, found through `copies`.
 * So code for one example takes every item that it looks into through value_for.
 * Ownership: arguments are borrowed, results are new references, and a container retains what it is given.
 * A host value has no Lanes or copies, and only contiguous host tensors. It is made and read with a NULL Context. */
#pragma once

#include "runtime/tensor/tensor.h"
#include "runtime/value/type.h"

/* Beyond these a result is refused, rather than left to exhaust the machine. */
enum { MAX_LIST_LENGTH = 1 << 28, MAX_STRING_BYTES = 1 << 30 };
/* How deeply nested a value may be when it is printed, compared or tested. */
enum { MAX_VALUE_DEPTH = 200 };

typedef enum {
    VALUE_NONE,
    VALUE_BOOL,    /* i: 0 or 1 */
    VALUE_INT,     /* i */
    VALUE_FLOAT,   /* f */
    VALUE_DTYPE,   /* i, so it serves wherever an int does */
    VALUE_DEVICE,  /* i: a Device; member: it is that of an uncommitted tensor */
    VALUE_ENUM,    /* type, member */
    VALUE_STRING,  /* From here on, counted. */
    VALUE_COMPLEX, /* number */
    VALUE_OPAQUE,  /* handle: see opaque.h */
    VALUE_TENSOR,
    VALUE_LANES,
    VALUE_TUPLE,  /* list */
    VALUE_LIST,   /* list */
    VALUE_OBJECT, /* list: its attributes */
    VALUE_DICT,   /* list: key, value, key, value, ...; but see dict.h */
} ValueKind;

typedef struct Value {
    ValueKind kind;
    int member;
    union {
        int64_t i;
        double f;
        const Type *type;
        uint32_t *refs; /* 0 means immortal, as for a program's constants, which threads share. */
        struct String *string;
        struct ComplexNumber *number;
        struct OpaqueHandle *handle;
        Tensor *tensor;
        struct Lanes *lanes;
        struct List *list;
    };
} Value;

/* A character is a byte that is the first or does not continue another, with all that continue it. So even bytes that
 * are not valid UTF-8, as an archive can make by slicing, are a row of characters. */
typedef struct String {
    uint32_t refs;
    uint32_t hash;
    size_t length;             /* In bytes. */
    size_t characters;         /* Equal to `length` for ASCII. */
    size_t capacity;           /* Not 0 if it was made with room to grow. */
    struct StringIndex *index; /* Where the characters of long non-ASCII text start: see string_index.h. */
    char bytes[];              /* With a NUL after them. */
} String;

typedef struct ComplexNumber {
    uint32_t refs;
    double parts[2]; /* As an element of complex128. */
} ComplexNumber;

typedef struct Lanes {
    uint32_t refs;
    ValueKind number_kind;    /* If they are all bools, all ints or all floats; else VALUE_NONE. Set by lanes_finish. */
    Cohort *cohort;           /* Covers every example that can see it. */
    Tensor *as_tensor;        /* Its tensors or numbers as one tensor, kept from their last use, */
    uint64_t as_tensor_epoch; /* while Context.epoch is this. */
    Value values[];           /* By lane. Never Lanes themselves. */
} Lanes;

typedef struct Prefixes {
    size_t common;    /* Items that all of the list's owner have. */
    Cohort *growing;  /* Those who have every item. */
    size_t lengths[]; /* By lane of the owner; SIZE_MAX for those who are growing. */
} Prefixes;

typedef struct List {
    uint32_t refs;
    bool is_size;            /* Prints as a torch.Size. */
    bool may_share_prefixes; /* See list_prefixes.h, */
    Prefixes *prefixes;      /* as for this. */
    const Type *type;        /* Of an object or a named tuple; else NULL. */
    Cohort *owner;           /* See context_owner. */
    Lanes *copies;           /* Private copies, or None for an example that has not written it. */
    size_t count, capacity;
    Value *items;
    struct DictIndex *index; /* Of a dict: its hash table, in one allocation, which dict.c keeps. */
} List;

static inline Value value_none(void)
{
    return (Value){.kind = VALUE_NONE};
}

static inline Value value_bool(bool truth)
{
    return (Value){.kind = VALUE_BOOL, .i = truth};
}

static inline Value value_int(int64_t number)
{
    return (Value){.kind = VALUE_INT, .i = number};
}

static inline Value value_float(double number)
{
    return (Value){.kind = VALUE_FLOAT, .f = number};
}

static inline Value value_tensor(Tensor *tensor)
{
    return (Value){.kind = VALUE_TENSOR, .tensor = tensor};
}

static inline bool value_is_number(Value value)
{
    return value.kind >= VALUE_BOOL && value.kind <= VALUE_FLOAT;
}

static inline bool value_is_scalar(Value value)
{
    return value_is_number(value) || value.kind == VALUE_COMPLEX;
}

/* A bool, int, float or dtype. */
static inline bool is_number(Value value)
{
    return value.kind >= VALUE_BOOL && value.kind <= VALUE_DTYPE;
}

/* A bool, int or float as a double. */
static inline double value_number(Value value)
{
    return value.kind == VALUE_FLOAT ? value.f : (double)value.i;
}

static inline Value value_retain(Value value)
{
    if (value.kind >= VALUE_STRING && *value.refs) ++*value.refs;
    return value;
}

void value_destroy(Value value);

static inline void value_release(Value value)
{
    if (value.kind < VALUE_STRING) return;
    if (*value.refs > 1) {
        --*value.refs;
    } else if (*value.refs == 1) {
        value_destroy(value);
    }
}

static inline Value lanes_get(const Lanes *lanes, int example)
{
    return lanes->values[cohort_lane(lanes->cohort, example)];
}

/* What `example` sees in a value; borrowed. ALL_EXAMPLES sees it as it is. */
static inline Value value_for(Value value, int example)
{
    if (value.kind < VALUE_TENSOR || example == ALL_EXAMPLES) return value;
    if (value.kind == VALUE_LANES) value = lanes_get(value.lanes, example);
    while (value.kind >= VALUE_TENSOR) {
        const Lanes *own = value.kind == VALUE_TENSOR ? value.tensor->replaced : value.list->copies;
        if (!own || lanes_get(own, example).kind == VALUE_NONE) break;
        value = lanes_get(own, example);
    }
    return value;
}

bool value_identical(Value a, Value b); /* The same bits or the same object; for strings, the same text. */
bool value_varies(Value value);         /* At any depth. */
bool value_may_vary(Value value);       /* The same in constant time: a large one is taken to. */

/* Whether examples may see different things in it, leaving aside the items of a container. */
static inline bool value_differs(Value value)
{
    if (value.kind < VALUE_TENSOR) return false;
    if (value.kind == VALUE_TENSOR) return tensor_varies(value.tensor);
    return value.kind == VALUE_LANES || value.list->copies || value.list->prefixes;
}

/* Each checks `times` repeats of `length` against its limit. */
bool check_list_length(size_t length, size_t times, Error *err);
bool check_string_bytes(size_t length, size_t times, Error *err);
const char *kind_name(Value value); /* "int", "list" */

bool string_new(const char *bytes, size_t length, Value *result, Error *err);
bool string_join(const String *first, const String *second, Value *result, Error *err);
/* The same if nothing will use `first` again, which may then grow in place. */
bool string_extend(String *first, const String *second, Value *result, Error *err);
bool string_from_text(const Text *text, Value *result, Error *err); /* Reports a text that failed. */
bool string_constant(Arena *arena, const char *bytes, size_t length, Value *result, Error *err); /* Immortal. */

bool complex_new(double real, double imaginary, Value *result, Error *err);
bool complex_constant(Arena *arena, double real, double imaginary, Value *result, Error *err); /* Immortal. */
/* These two take any scalars. */
double complex_part_of(Value number, bool imaginary);
bool complex_equal(Value a, Value b);
/* Elements in host memory, and scalars. A complex number loses its imaginary part in a real dtype. */
void element_store(DType dtype, void *element, Value number);
bool element_load_complex(DType dtype, const void *element, Value *result, Error *err);
Tensor *host_tensor_of_number(Value number, Error *err); /* With no dimensions, in a dtype that holds it exactly. */

/* An empty tuple, list, object or dict with room for exactly `capacity` items. */
bool list_new(Context *ctx, ValueKind kind, size_t capacity, Value *result, Error *err);
bool list_push(List *list, Value item, Error *err);
/* A shallow copy of any container, with its items as `ctx->example` sees them. */
bool list_copy(Context *ctx, Value container, Value *result, Error *err);

/* Frees these examples' private copies of a container that they are done with, if only the caller holds it. */
void value_abandon(Value value, const Cohort *examples);

/* Keys are ordinary values. The first returns the value beside the key, or NULL. */
Value *dict_find(const List *dict, Value key);
bool dict_set(List *dict, Value key, Value value, Error *err);

/* All None to begin with. */
Lanes *lanes_new(Cohort *cohort, Error *err);
Lanes *lanes_unfilled(Cohort *cohort, Error *err); /* For a caller that is sure to set every lane. */
/* Consumes the lanes. If they are all identical, gives that one value. */
Value lanes_finish(Lanes *lanes);
/* Moves out the values of some examples, who will not look at the lanes again. They are not numbers. */
bool lanes_take(Lanes *lanes, Cohort *cohort, Value *result, Error *err);

/* A value that holds for the examples of a cohort. */
typedef struct {
    Cohort *cohort;
    Value value;
} Piece;

/* One value for `whole`, the union of the pieces' disjoint cohorts. Copies no element. */
bool value_merge(Cohort *whole, const Piece *pieces, size_t count, Value *result, Error *err);
