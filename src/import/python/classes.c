/* Classes. The built-in ones are written in Python too, in the library. */
#include "import/python/evaluator.h"

Object *builtin(Evaluator *e, const char *name)
{
    const Slot *slot = namespace_find(e->builtins, name);
    return slot ? slot->value : NULL;
}

typedef struct {
    Object *const *classes;
    int count;
} Lineage;

static bool is_in_a_tail(const Lineage *lineages, int count, const Object *class)
{
    for (int i = 0; i < count; i++) {
        for (int j = 1; j < lineages[i].count; j++) {
            if (lineages[i].classes[j] == class) return true;
        }
    }
    return false;
}

/* The C3 linearisation of the bases' orders, and of the bases themselves. */
static bool merge_lineages(Evaluator *e, Lineage *lineages, int count, Object *order)
{
    for (;;) {
        Object *next = NULL;
        bool any_left = false;
        for (int i = 0; !next && i < count; i++) {
            any_left |= lineages[i].count > 0;
            if (lineages[i].count > 0 && !is_in_a_tail(lineages, count, lineages[i].classes[0]))
                next = lineages[i].classes[0];
        }
        if (!next) return !any_left || raise_error(e, "TypeError", "the bases have no consistent order");
        if (!list_append(e, order, next)) return false;
        for (Lineage *lineage = lineages; lineage < lineages + count; lineage++) {
            if (lineage->count > 0 && lineage->classes[0] == next)
                *lineage = (Lineage){lineage->classes + 1, lineage->count - 1};
        }
    }
}

static bool find_order(Evaluator *e, Object *class, Object *bases)
{
    Lineage *lineages = arena_raw(&e->heap.arena, bases->count + 1, sizeof *lineages, e->err);
    Object *order = container_new(e, false);
    if (!lineages || !list_append(e, order, class)) return false;
    for (int i = 0; i < bases->count; i++) {
        Object *base = item_of(bases, i);
        if (base->kind != OBJECT_CLASS)
            return unsupported(e, "a class cannot inherit from this %s", class_name_of(e, base));
        base->has_subclass = true;
        lineages[i] = (Lineage){base->buffer->items, base->count};
    }
    lineages[bases->count] = (Lineage){bases->buffer->items, bases->count};
    if (!merge_lineages(e, lineages, bases->count + 1, order)) return false;
    class->self = bases;
    class->buffer = order->contents.value->buffer;
    class->count = order->contents.value->count;
    return true;
}

Object *class_new(Evaluator *e, const char *name, Object *bases, Namespace *attributes)
{
    Object *root = builtin(e, "object");
    if (bases && bases->count == 0 && root) bases = tuple_new(e, &root, 1);
    Object *class = bases ? object_named(e, OBJECT_CLASS, name) : NULL;
    if (!class || !find_order(e, class, bases)) return NULL;
    class->attributes = attributes;
    /* Types and findings lead to classes from outside the heap, so none is ever collected. */
    class->older_class = e->newest_class;
    e->newest_class = class;
    return class;
}

bool class_set_bases(Evaluator *e, Object *class, Object *bases)
{
    if (!bases || bases->kind != OBJECT_TUPLE || bases->count == 0)
        return raise_error(e, "TypeError", "the bases must be a tuple of classes");
    for (int i = 0; i < bases->count; i++)
        class->has_subclass |= item_of(bases, i) == class;
    if (!e->is_loading || class->has_subclass)
        return unsupported(e, "a class's bases can be changed only while the model loads, and it has no subclass");
    return find_order(e, class, bases);
}

static const char *class_of_type(const Type *type)
{
    static const char *const names[] = {
        [TYPE_NONE] = "NoneType",   [TYPE_BOOL] = "bool",      [TYPE_INT] = "int",        [TYPE_FLOAT] = "float",
        [TYPE_STR] = "str",         [TYPE_TENSOR] = "_Tensor", [TYPE_DEVICE] = "_device", [TYPE_DTYPE] = "_dtype",
        [TYPE_SCALAR] = "_Number",  [TYPE_LIST] = "list",      [TYPE_DICT] = "dict",      [TYPE_TUPLE] = "tuple",
        [TYPE_COMPLEX] = "complex", [TYPE_VARIABLE] = NULL,
    };
    return names[type->kind] ? names[type->kind] : "object";
}

Object *class_of_object(Evaluator *e, Object *object)
{
    if (object->class) return object->class;
    switch (object->kind) {
    case OBJECT_VALUE:
    case OBJECT_VAR:
        return builtin(e, class_of_type(type_of(e, object)));
    case OBJECT_TUPLE:
        return builtin(e, "tuple");
    case OBJECT_CONTAINER:
        return builtin(e, object->is_dict ? "dict" : "list");
    case OBJECT_CLASS:
        return builtin(e, "type");
    case OBJECT_FUNCTION:
    case OBJECT_METHOD:
        return builtin(e, "_function");
    case OBJECT_MODULE:
        return builtin(e, "_module");
    default:
        return builtin(e, "object");
    }
}

const char *class_name_of(Evaluator *e, Object *object)
{
    const Object *class = class_of_object(e, object);
    return class ? class->name + (class->name[0] == '_' && !object->class) : "object";
}

bool is_subclass(const Object *class, const Object *base)
{
    for (int i = 0; i < class->count; i++) {
        if (item_of(class, i) == base) return true;
    }
    return false;
}

Object *class_find(const Object *class, const Object *after, const char *name)
{
    for (int i = 0; class && i < class->count; i++) {
        const Slot *slot = after ? NULL : namespace_find(item_of(class, i)->attributes, name);
        if (slot) return slot->value;
        if (item_of(class, i) == after) after = NULL;
    }
    return NULL;
}

static bool overrides(Evaluator *e, const Object *class, const char *name)
{
    return class_find(class, NULL, name) != class_find(builtin(e, "object"), NULL, name);
}

Object *instantiate(Evaluator *e, Object *class, const CallArguments *args)
{
    Object *instance;
    if (overrides(e, class, "__new__")) {
        instance = call_with_self(e, get_attribute(e, class, "__new__"), class, args);
        bool is_own = instance && instance->kind != OBJECT_CHOICE && is_subclass(class_of_object(e, instance), class);
        if (!is_own || !overrides(e, class, "__init__")) return instance;
    } else {
        instance = instance_new(e, class);
        if (!instance) return NULL;
    }
    return call_with_self(e, class_find(class, NULL, "__init__"), instance, args) ? instance : NULL;
}
