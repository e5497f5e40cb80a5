/* json_read.h: from JSON to a host value of a given static type. */
#pragma once

#include "io/file.h"
#include "io/json.h"
#include "runtime/value/value.h"

typedef struct {
    const char *origin; /* The JSON file, which paths are relative to; NULL for the working directory. */
    bool has_dtype;     /* Whether tensors written as bare numbers or lists take `dtype`, rather than infer one. */
    DType dtype;
    const PathGuard *guard;
    /* If not NULL, it gets records of the tensors whose elements chose their dtype: the dtype in a byte, a place that
     * starts with `name`, and a NUL. A tensor within lists gets a second one, without its positions: `x[]`. */
    Text *inferred;
    const char *name;
} JsonOptions;

/* How well a value must fit a type. A union tries its members at each level in turn. */
typedef enum {
    FIT_EXACT, /* 3 is no float, and a list is no tensor. */
    FIT_LOOSE, /* 3.0 is no int. */
    FIT_ANY,
} Fit;

/* A message names the place within the value, as in "item 2: expected an int, got 1.5". */
bool json_read_value(const json_t *json, const Type *type, const JsonOptions *options, Value *result, Error *err);
/* A number, nested lists, the full form, or the path of an npy file. */
Tensor *json_read_tensor(const json_t *json, const JsonOptions *options, Error *err);
bool json_is_full_tensor(const json_t *json);
bool json_is_bare_tensor(const json_t *json); /* A number or nested lists. */
bool json_read_shape(const json_t *json, Layout *shape, Error *err);

bool type_is_tensor_dict(const Type *type); /* Dict[str, Tensor] */
bool device_from_name(const char *name, Device *device);
