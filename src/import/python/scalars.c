/* NumPy's scalars are numbers with a class, so that all that takes a number takes them. In a variable the class lives
 * in the type's origin, as a *mark*: a bit for each class that the number may have. Marks join by union.
 * _numpy_scalars.py has the classes, also those that stand for several. */
#include "import/python/evaluator.h"

enum { MARK_PYTHON = 1 };

/* Other origins are places, which are odd. */
static Place mark_of_type(const Type *type)
{
    return type->origin && type->origin % 2 == 0 ? type->origin / 2 : MARK_PYTHON;
}

static const Type *with_mark(Evaluator *e, const Type *type, Place mark)
{
    return type_from(e, type, mark * 2);
}

static Place mark_of_class(const Object *class)
{
    const Object *mark = class_find(class, NULL, "_scalar_mark");
    return mark ? (Place)mark->value.i : 0;
}

bool is_scalar(const Object *object)
{
    return object->kind <= OBJECT_VAR && mark_of_class(object->class);
}

bool type_holds_scalar(const Type *type)
{
    if (type_is_plain_number(type)) return mark_of_type(type) != MARK_PYTHON;
    for (int i = 0; type->kind != TYPE_CLASS && type->kind != TYPE_ENUM && i < type->count; i++) {
        if (type_holds_scalar(type->items[i])) return true;
    }
    return false;
}

const Type *type_marked(Evaluator *e, const Type *type, const Object *object)
{
    return is_scalar(object) ? with_mark(e, type, mark_of_class(object->class)) : type;
}

const Type *join_numbers(Evaluator *e, const Type *a, const Type *b)
{
    const Type *type = a->kind == b->kind ? a : type_simple(TYPE_SCALAR);
    Place mark = mark_of_type(a) | mark_of_type(b);
    return mark == MARK_PYTHON ? type : with_mark(e, type, mark);
}

static bool have_same_marks(const Type *a, const Type *b)
{
    if (type_is_plain_number(a)) return mark_of_type(a) == mark_of_type(b);
    for (int i = 0; a != b && a->kind != TYPE_CLASS && a->kind != TYPE_ENUM && i < a->count; i++) {
        for (int j = 0; j < b->count; j++) {
            bool corresponds = a->kind == TYPE_UNION ? types_of_a_kind(a->items[i], b->items[j]) : i == j;
            if (corresponds && !have_same_marks(a->items[i], b->items[j])) return false;
        }
    }
    return true;
}

bool types_same(const Type *a, const Type *b)
{
    return type_equal(a, b) && have_same_marks(a, b);
}

/* The variable loses its mark, or else an operator might pass that on to its result. */
Object *scalar_of_var(Evaluator *e, Var *var)
{
    const Object *classes = get_attribute(e, import_module(e, "_numpy_scalars"), "_MARKED");
    if (!classes) return NULL;
    Var *number = emit_cast(&e->fn, emit_cast(&e->fn, var, type_simple(TYPE_ANY)), type_simple(var->type->kind));
    Object *scalar = object_of_var(e, number);
    for (int i = 0; scalar && !scalar->class && i < classes->count; i++) {
        if ((mark_of_type(var->type) & ~mark_of_class(item_of(classes, i))) == 0) scalar->class = item_of(classes, i);
    }
    return scalar;
}

Object *number_of_scalar(Evaluator *e, const Object *scalar)
{
    return scalar->kind == OBJECT_VAR ? object_of_var(e, scalar->var) : object_of_value(e, scalar->value);
}

bool add_dtype_of_scalars(Evaluator *e, const CallArguments *args, CallArguments *typed)
{
    int given = count_positional(args) > 1 ? 1 : -1;
    for (int i = 0; i < args->count; i++)
        given = args->keywords[i] && names_equal(args->keywords[i], "dtype") ? i : given;
    const Type *type = args->count > 0 ? type_of(e, args->values[0]) : NULL;
    if (!type || !type_holds_scalar(type) || (given >= 0 && !object_is(args->values[given], VALUE_NONE))) return true;
    Object *dtype = call_with(e, get_attribute(e, import_module(e, "_numpy_scalars"), "torch_dtype"), args->values, 1);
    int place = given < 0 ? count_positional(args) : given;
    for (int i = 0; i <= args->count; i++) {
        if (i == place && !call_arguments_push(e, typed, "dtype", dtype)) return false;
        if (i < args->count && i != given && !call_arguments_push(e, typed, args->keywords[i], args->values[i]))
            return false;
    }
    return true;
}
