/* Tensors written in JSON. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "io/file.h"
#include "io/json_read.h"
#include "io/npy.h"

/* What nested lists hold. */
typedef struct {
    Layout shape;
    DTypeCategory widest;
} Survey;

static bool measure_first_items(const json_t *json, Layout *shape, Error *err)
{
    for (; json_is_array(json); json = json_array_get(json, 0)) {
        if (shape->rank == MAX_RANK) return error_set(err, "a tensor may have at most %d dimensions", MAX_RANK);
        shape->size[shape->rank++] = (int64_t)json_array_size(json);
    }
    return true;
}

static bool survey_element(const json_t *json, Survey *survey, Error *err)
{
    double number;
    if (json_is_boolean(json)) return true;
    if (!json_as_float(json, &number)) return json_mismatch("a number", json, err);
    DTypeCategory category = json_is_integer(json) || json_is_wide_integer(json) ? CATEGORY_INTEGER : CATEGORY_FLOAT;
    if (category > survey->widest) survey->widest = category;
    return true;
}

static bool survey_items(const json_t *json, int dim, Survey *survey, Error *err)
{
    if (dim == survey->shape.rank) return survey_element(json, survey, err);
    int64_t size = survey->shape.size[dim];
    if (!json_is_array(json) || (int64_t)json_array_size(json) != size) {
        json_mismatch("an array", json, err);
        if (json_is_array(json))
            error_set(err, "the rows of a tensor must be equally long: this has %zu items, the first has %lld",
                      json_array_size(json), (long long)size);
        return false;
    }
    for (int64_t i = 0; i < size; i++) {
        if (survey_items(json_array_get(json, i), dim + 1, survey, err)) continue;
        error_prefix(err, "item %lld", (long long)i);
        return false;
    }
    return true;
}

static bool survey_data(const json_t *json, Survey *survey, Error *err)
{
    *survey = (Survey){.widest = CATEGORY_BOOL};
    return measure_first_items(json, &survey->shape, err) && survey_items(json, 0, survey, err);
}

/* For uint64, this gives the bits. */
static bool as_integer(const json_t *json, DType dtype, int64_t *integer)
{
    if (json_is_boolean(json)) {
        *integer = json_is_true(json);
        return true;
    }
    if (dtype != DTYPE_UINT64) return json_as_int(json, integer);
    if (!json_is_wide_integer(json)) return json_as_int(json, integer) && *integer >= 0;
    const char *digits = json_wide_number(json);
    errno = 0;
    *integer = (int64_t)strtoull(digits, NULL, 10);
    return digits[0] != '-' && errno == 0;
}

/* A value that the dtype would truncate, wrap or make infinite is refused. */
static bool store_element(const json_t *json, DType dtype, char *element, Error *err)
{
    if (dtype_category(dtype) >= CATEGORY_FLOAT) {
        double number;
        if (!json_as_float(json, &number)) number = json_is_true(json);
        element_store_float(dtype, element, number);
        return json_check_rounding(json, element_load_float(dtype, element), dtype_name(dtype), err);
    }
    int64_t integer;
    if (as_integer(json, dtype, &integer)) {
        element_store_int(dtype, element, integer);
        if (element_load_int(dtype, element) == integer) return true;
    }
    Text wanted = {0};
    text_printf(&wanted, "a value that fits %s", dtype_name(dtype));
    json_mismatch(text_string(&wanted), json, err);
    text_free(&wanted);
    return false;
}

static bool store_elements(const json_t *json, DType dtype, char **next, Error *err)
{
    if (!json_is_array(json)) {
        char *element = *next;
        *next += dtype_size(dtype);
        return store_element(json, dtype, element, err);
    }
    for (size_t i = 0, count = json_array_size(json); i < count; i++) {
        if (store_elements(json_array_get(json, i), dtype, next, err)) continue;
        error_prefix(err, "item %zu", i);
        return false;
    }
    return true;
}

static Tensor *build_tensor(const json_t *data, DType dtype, const Layout *shape, Error *err)
{
    Tensor *tensor = tensor_new_host(dtype, shape->rank, shape->size, err);
    if (!tensor) return NULL;
    char *next = tensor_data(tensor, ALL_EXAMPLES);
    if (store_elements(data, dtype, &next, err)) return tensor;
    tensor_release(tensor);
    return NULL;
}

static Tensor *read_bare(const json_t *json, const JsonOptions *options, Error *err)
{
    static const DType inferred[] = {
        [CATEGORY_BOOL] = DTYPE_BOOL, [CATEGORY_INTEGER] = DTYPE_INT64, [CATEGORY_FLOAT] = DTYPE_FLOAT32};
    Survey survey;
    if (!survey_data(json, &survey, err)) return NULL;
    if (layout_numel(&survey.shape) == 0) survey.widest = CATEGORY_FLOAT;
    return build_tensor(json, options->has_dtype ? options->dtype : inferred[survey.widest], &survey.shape, err);
}

bool json_read_shape(const json_t *json, Layout *shape, Error *err)
{
    if (!json_is_array(json)) return error_set(err, "a shape must be an array of sizes");
    if (json_array_size(json) > MAX_RANK) return error_set(err, "a tensor may have at most %d dimensions", MAX_RANK);
    *shape = (Layout){.rank = (int)json_array_size(json)};
    for (int d = 0; d < shape->rank; d++) {
        const json_t *size = json_array_get(json, d);
        if (!json_as_int(size, &shape->size[d]) || shape->size[d] < 0) return json_mismatch("a size", size, err);
    }
    return layout_check_sizes(shape, err);
}

/* The data may also be flat, and empty data cannot show the sizes after its first 0. */
static bool check_data_shape(const Layout *found, const Layout *shape, Error *err)
{
    int64_t numel = layout_numel(shape);
    if (layout_same_sizes(found, shape) || (layout_numel(found) == numel && (found->rank == 1 || numel == 0)))
        return true;
    return error_set(err, "the shape is %s, but the data has shape %s", layout_describe(shape).text,
                     layout_describe(found).text);
}

/* Each element is a pair of its real and imaginary parts. */
static Tensor *read_complex(const json_t *data, Layout *shape, Error *err)
{
    Layout pairs = *shape;
    Survey survey;
    if (!layout_insert(&pairs, pairs.rank, 2, 1, err) || !survey_data(data, &survey, err) ||
        !check_data_shape(&survey.shape, &pairs, err))
        return NULL;
    Tensor *parts = build_tensor(data, DTYPE_FLOAT32, &pairs, err);
    if (!parts) return NULL;
    shape->offset = 0;
    layout_make_contiguous(shape);
    Tensor *tensor = tensor_new(NULL, parts->storage, DTYPE_COMPLEX64, shape, err);
    tensor_release(parts);
    return tensor;
}

static Tensor *read_full_form(const json_t *json, Error *err)
{
    const json_t *name = json_object_get(json, "dtype"), *data = json_object_get(json, "data");
    DType dtype;
    if (!json_text(name) || !dtype_from_name(json_text(name), &dtype)) {
        json_mismatch("a dtype such as \"float32\"", name, err);
        return NULL;
    }
    Layout shape;
    Survey survey;
    if (!json_read_shape(json_object_get(json, "shape"), &shape, err)) return NULL;
    if (dtype == DTYPE_COMPLEX64) return read_complex(data, &shape, err);
    bool ok = survey_data(data, &survey, err) && check_data_shape(&survey.shape, &shape, err);
    return ok ? build_tensor(data, dtype, &shape, err) : NULL;
}

static Tensor *read_path(const json_t *json, const JsonOptions *options, Error *err)
{
    const char *path = json_text(json);
    Text full = {0};
    path_beside(options->origin, path, &full);
    Tensor *tensor = NULL;
    if (full.failed) {
        error_out_of_memory(err);
    } else if (strlen(path) != json_string_length(json) || !(path_ends_with(path, ".npy") || strchr(path, '/'))) {
        json_mismatch("a tensor: a number, nested lists or the path of a .npy file", json, err);
    } else {
        tensor = npy_read(full.data, options->guard, err);
    }
    text_free(&full);
    return tensor;
}

bool json_is_full_tensor(const json_t *json)
{
    return json_object_size(json) == 3 && json_object_get(json, "dtype") && json_object_get(json, "shape") &&
           json_object_get(json, "data");
}

bool json_is_bare_tensor(const json_t *json)
{
    double number;
    return json_text(json) ? json_as_float(json, &number) : !json_is_object(json);
}

Tensor *json_read_tensor(const json_t *json, const JsonOptions *options, Error *err)
{
    if (json_is_full_tensor(json)) return read_full_form(json, err);
    if (json_is_bare_tensor(json)) return read_bare(json, options, err);
    if (json_text(json)) return read_path(json, options, err);
    error_set(err, "a tensor written as an object has exactly the keys \"dtype\", \"shape\" and \"data\"");
    return NULL;
}
