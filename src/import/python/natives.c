#include "import/python/natives.h"

static bool add_natives(Evaluator *e, Object *module, const NativeEntry *table)
{
    for (const NativeEntry *entry = table; entry->name; entry++) {
        Object *function = object_named(e, OBJECT_NATIVE, entry->name);
        if (!namespace_set(e, object_attributes(e, module), entry->name, function)) return false;
        function->native = entry->native;
        function->least = entry->least;
    }
    return true;
}

Object *natives_module(Evaluator *e)
{
    Object *module = object_named(e, OBJECT_MODULE, "_tsi");
    bool ok = module && add_natives(e, module, object_natives) && add_natives(e, module, container_natives) &&
              add_natives(e, module, compiling_natives);
    return ok && names_put(&e->heap.arena, &e->modules, "_tsi", module, e->err) ? module : NULL;
}
