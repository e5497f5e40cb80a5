#include "ops/builtins/builtin.h"

#include "base/memory.h"
#include "runtime/value/format.h"

uint64_t range_count(int64_t start, int64_t stop, int64_t step)
{
    if (step > 0) return start < stop ? ((uint64_t)stop - (uint64_t)start - 1) / (uint64_t)step + 1 : 0;
    return start > stop ? ((uint64_t)start - (uint64_t)stop - 1) / -(uint64_t)step + 1 : 0;
}

static int64_t slice_bound(Value bound, int64_t length, int64_t step, int64_t otherwise)
{
    if (bound.kind == VALUE_NONE) return otherwise;
    int64_t index = bound.i < 0 ? bound.i + length : bound.i;
    int64_t lowest = step < 0 ? -1 : 0;
    return min_i64(max_i64(index, lowest), length + lowest);
}

bool slice_resolve(const Value *bounds, size_t length, Slice *slice, Error *err)
{
    int64_t step = bounds[2].kind == VALUE_NONE ? 1 : bounds[2].i, end = (int64_t)length;
    if (step == 0) return error_set(err, "slice step cannot be zero");
    int64_t start = slice_bound(bounds[0], end, step, step < 0 ? end - 1 : 0);
    int64_t stop = slice_bound(bounds[1], end, step, step < 0 ? -1 : end);
    *slice = (Slice){.start = start, .step = step, .count = range_count(start, stop, step)};
    return true;
}

bool container_of(Context *ctx, ValueKind kind, const Value *items, size_t count, Value *result, Error *err)
{
    Value container;
    if (!list_new(ctx, kind, count, &container, err)) return false;
    bool filled = true;
    for (size_t i = 0; filled && i < count; i++)
        filled = list_push(container.list, value_for(items[i], current_example(ctx)), err);
    return give_if(filled, result, container);
}

bool push_owned(List *list, Value item, Error *err)
{
    bool pushed = list_push(list, item, err);
    value_release(item);
    return pushed;
}

void reverse_items(List *list, size_t start, size_t end)
{
    for (; start + 1 < end; start++, end--) {
        Value first = list->items[start];
        list->items[start] = list->items[end - 1];
        list->items[end - 1] = first;
    }
}

bool give_text(bool written, Text *text, Value *result, Error *err)
{
    bool made = written && check_string_bytes(text->length, 1, err) && string_from_text(text, result, err);
    text_free(text);
    return made;
}

bool error_about(Context *ctx, const char *problem, Value value, Error *err)
{
    Text text = {0};
    if (format_repr(ctx, value, &text, err)) error_set(err, "%s: %s", problem, text_string(&text));
    text_free(&text);
    return false;
}

bool is_truthy(Value value)
{
    switch (value.kind) {
    case VALUE_NONE:
        return false;
    case VALUE_BOOL:
    case VALUE_INT:
    case VALUE_FLOAT:
        return value_number(value) != 0;
    case VALUE_COMPLEX:
        return !complex_equal(value, value_int(0));
    case VALUE_STRING:
        return value.string->length > 0;
    case VALUE_TUPLE:
    case VALUE_LIST:
    case VALUE_DICT:
        return value.list->count > 0;
    default:
        return true;
    }
}

bool float_to_int(double number, Value *result, Error *err)
{
    if (number >= -0x1p63 && number < 0x1p63) return give(result, value_int((int64_t)number));
    return error_about(NULL, "cannot convert this float to a 64-bit int", value_float(number), err);
}

bool tensor_as_number(Context *ctx, const Tensor *tensor, Value *number, Error *err)
{
    Layout layout;
    tensor_layout(tensor, current_example(ctx), &layout);
    if (layout_numel(&layout) != 1) {
        return error_set(err, "a Tensor with %lld elements cannot be used as one number",
                         (long long)layout_numel(&layout));
    }
    if (dtype_is_complex(tensor->dtype)) return error_set(err, "a complex Tensor cannot be used as a number");
    Tensor *host = tensor_to_host(ctx, tensor, current_example(ctx), err);
    if (!host) return false;
    const char *element = tensor_data(host, ALL_EXAMPLES);
    if (dtype_is_float(host->dtype)) {
        *number = value_float(element_load_float(host->dtype, element));
    } else {
        int64_t integer = element_load_int(host->dtype, element);
        *number = host->dtype == DTYPE_BOOL ? value_bool(integer != 0) : value_int(integer);
    }
    bool fits = element_check_int(host->dtype, element, err);
    tensor_release(host);
    return fits;
}
