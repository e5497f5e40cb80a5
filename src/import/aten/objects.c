/* objects.c: calls on quantised and sparse tensors, which an operator takes only by a row of its own. */
#include "import/aten/aten.h"

const TensorObject *tensor_object_among(const Arguments *args)
{
    const TensorObject *found = NULL;
    for (int i = 0; !found && i < args->count; i++)
        found = tensor_object_in(args->items[i].value->type);
    return found;
}

static const char *row_name(Lowering *fn, const TensorObject *kind, const char *name)
{
    return names_format(fn->arena, fn->err, "%s::%s", kind->rows, name);
}

bool aten_is_known(Lowering *fn, const char *name)
{
    if (aten_exists(fn, name)) return true;
    for (size_t i = 0; i < TENSOR_OBJECT_COUNT; i++) {
        const char *own = row_name(fn, &tensor_objects[i], name);
        if (own && aten_exists(fn, own)) return true;
    }
    return false;
}

Var *aten_call_with_objects(Lowering *fn, const char *name, const char *spelling, const Arguments *args)
{
    const TensorObject *kind = tensor_object_among(args);
    const char *own = kind ? row_name(fn, kind, name) : name;
    if (!own) return NULL;
    /* The ordinary rows serve for containers, and for the operators that take nothing but such tensors. */
    Var *result = aten_call(fn, aten_exists(fn, own) ? own : name, args);
    if (result || !kind || fn->err->kind != ERROR_INPUT || fn->compiler->is_broken) return result;
    return refuse(fn, fn->span, "the operator %s is not supported for these %s arguments", spelling, kind->adjective);
}
