#include "runtime/tensor/placeholder.h"

#include <string.h>

#include "base/memory.h"
#include "runtime/context.h"

Tensor *tensor_new_placeholder(const Error *why, Error *err)
{
    int64_t length = (int64_t)strlen(why->message);
    Tensor *tensor = tensor_new_host(DTYPE_PLACEHOLDER, 1, &length, err);
    if (tensor) memcpy(tensor_data(tensor, ALL_EXAMPLES), why->message, length);
    return tensor;
}

static bool fetch(const Storage *storage, char *to, const char *from, size_t length, Error *err)
{
    if (storage->device == DEVICE_CPU) {
        memcpy(to, from, length);
        return true;
    }
    while (storage->whole)
        storage = storage->whole;
    Backend *backend = context_backend(storage->context, storage->device);
    return backend->download(backend, to, from, length, err);
}

bool placeholder_refuse(const Tensor *placeholder, int example, Error *err)
{
    char message[ERROR_MESSAGE_SIZE];
    Layout layout;
    tensor_layout(placeholder, example, &layout);
    int length = (int)min_i64(layout_numel(&layout), sizeof message);
    return fetch(tensor_storage(placeholder, example), message, tensor_data(placeholder, example), length, err) &&
           error_set(err, "%.*s", length, message);
}
