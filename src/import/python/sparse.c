/* Sparse tensors. Python sees an instance of torch.sparse._SparseTensor, which holds a tuple of the parts, so that a
 * module can keep one. The prelude's own object exists only within a call of an operator. */
#include "frontend/types/tensor_objects.h"
#include "import/python/evaluator.h"

static bool holds_parts(const Type *type)
{
    return type->kind == TYPE_TUPLE && names_equal(type->name, "torch.return_types.sparse_parts");
}

Object *sparse_parts_for(Evaluator *e, Object *given)
{
    bool is_sparse = given->kind == OBJECT_INSTANCE && class_find(given->class, NULL, "_holds_sparse_parts");
    return is_sparse ? get_attribute(e, given, "_parts") : given;
}

Var *sparse_from_parts(Evaluator *e, Var *argument)
{
    return argument && holds_parts(argument->type) ? CALL(&e->fn, "_sparse_from_parts", argument) : argument;
}

Object *sparse_operation_end(Evaluator *e, const Operation *operation, Var *result)
{
    if (!result || result->type->kind != TYPE_CLASS || !tensor_object_in(result->type))
        return operation_end(e, operation, result);
    Object *parts = operation_end(e, operation, CALL(&e->fn, "_parts_of_sparse", result));
    return parts ? call_with(e, get_attribute(e, import_module(e, "torch.sparse"), "_SparseTensor"), &parts, 1) : NULL;
}
