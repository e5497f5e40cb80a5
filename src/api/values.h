/* values.h: the inside of the values that the library's callers hold.
 * Unlike the runtime's, they have no static type, belong to no model, and are counted atomically. Only a sole owner may
 * add to a container, so whatever threads share is immutable, and there are no cycles. */
#pragma once

#include "ir/ir.h"
#include "runtime/value/opaque.h"
#include "tsi.h"

/* A tensor's value owns one reference, and a WeightCache may own others. Memory that is borrowed from the caller goes
 * back with the value. The library's own lasts as long as any reference. */
typedef struct Elements {
    size_t refs;
    tsi_view view;
    DType dtype;
    Storage *storage; /* Stands for the elements, and keeps their packed copies for all threads. */
    bool is_lent;     /* The owner is the caller's. */
    bool is_copy;
    void (*release)(void *owner);
    void *owner;
    struct Elements *_Atomic fetched; /* Of those on a CUDA device: a copy on the host, once one has been needed. */
    int64_t shape[];                  /* Sizes, then strides. */
} Elements;

typedef struct WeightCache WeightCache;

struct tsi_value {
    size_t refs; /* 0 means immortal. */
    tsi_kind kind;
    int depth;
    uint64_t serial; /* Never the same for two values, or for a container before and after it grows. */
    int64_t integer; /* Also a bool, and an error's code. */
    double real;
    DType dtype;     /* Of a number: the one that it has as a tensor. */
    int sample_rate; /* See tsi_sample_rate. Audio whose rate was not stated has its path in `text`. */
    bool is_rate_stated;
    Text text, printed;
    Elements *elements;
    Opaque *opaque;    /* Of a tokeniser. */
    tsi_value **items; /* Of a dict: key, item, key, item, ... */
    size_t count, capacity;
};

tsi_value *api_value_new(tsi_kind kind); /* Or an error. */
tsi_value *api_string(const char *text);
tsi_value *api_string_from(Text *text);           /* Takes it over. */
tsi_value *api_error(const Error *err, int code); /* An error about memory gets the code for that instead. */
tsi_value *api_refusal(const char *message);
tsi_value *api_no_memory(void);
void api_push(tsi_value *container, tsi_value *item); /* There must be room. Takes over the item, even an error. */
const tsi_value *api_lookup(const tsi_value *dict, const char *name); /* The last item with that key, or NULL. */
bool api_is_error(const tsi_value *value);                            /* Accepts NULL. */
const char *api_kind_name(const tsi_value *value);                    /* "a list" */

Elements *elements_retain(Elements *elements);
void elements_release(Elements *elements);   /* Accepts NULL. */
void elements_give_back(Elements *elements); /* Gives borrowed memory back to its owner. */
/* Themselves, or a copy in host memory that lasts as they do. */
const Elements *elements_on_host(Elements *elements, Error *err);

/* A host value for the parameter, which borrows the value's elements and touches none of its counts.
 * Its tensors are in host memory, but for those that were on `device` already.
 * If `weights` is not NULL, it may borrow equal ones from there instead. */
bool value_conform(const tsi_value *value, const Parameter *parameter, Device device, WeightCache *weights,
                   Value *result, Error *err);
bool value_conform_to(const tsi_value *value, const Type *type, Value *result, Error *err); /* Likewise, for the CPU. */
const Type *value_infer_type(const tsi_value *value, Arena *arena, Error *err); /* As itself: see infer.h. */
/* One real element as a bool, int or float, or NULL if none of those can hold it. */
tsi_value *element_unpack(DType dtype, const void *element);

/* Shares the elements of a host value's tensor, until it calls `release`. */
tsi_value *api_host_tensor(const Tensor *host, void (*release)(void *owner), void *owner);
/* What an example came to, with its prints. The host value must share nothing, and stays the caller's to release. */
tsi_value *api_outcome(Value host, const Error *failure, int code, const Text *printed);
