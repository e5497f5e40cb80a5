#include "frontend/types/tensor_objects.h"

const TensorObject tensor_objects[TENSOR_OBJECT_COUNT] = {
    {"_Quantized", "quantised", "quantized_tensor", "_refuse_quantized_result", .may_be_attribute = false},
    {"_Sparse", "sparse", "sparse_tensor", "_refuse_sparse_result", .may_be_attribute = true},
};

const TensorObject *tensor_object_in(const Type *type)
{
    const Class *class = class_of(type);
    for (size_t i = 0; class && class->members.module->is_prelude && i < TENSOR_OBJECT_COUNT; i++) {
        if (names_after(class->symbol->name, tensor_objects[i].class)) return &tensor_objects[i];
    }
    const TensorObject *found = NULL;
    for (int i = 0; !class && !found && i < type->count; i++)
        found = tensor_object_in(type->items[i]);
    return found;
}
