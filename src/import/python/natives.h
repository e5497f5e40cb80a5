/* natives.h: the functions of the module _tsi, which do what the library cannot say in Python. */
#pragma once

#include "import/python/evaluator.h"
#include "ops/builtins/builtin.h"

#define NATIVE(name) static Object *name(Evaluator *e UNUSED, Object **args UNUSED, int count UNUSED)

typedef struct {
    const char *name; /* NULL ends a table. */
    Native native;
    int least; /* Count of arguments. */
} NativeEntry;

extern const NativeEntry object_natives[], container_natives[], compiling_natives[];

static inline Object *none_if(Evaluator *e, bool ok)
{
    return ok ? object_none(e) : NULL;
}
