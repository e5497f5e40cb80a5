/* binding.c: turns unpickled values into values of the types that the code declares, and gives each attribute of each
 * module its slot. The compiled code trusts those types, so whatever does not fit is refused here. */
#include "base/address_map.h"
#include "base/memory.h"
#include "frontend/types/tensor_objects.h"
#include "import/torchscript/printed.h"

enum { MAX_NESTING = 150, STEPS_PER_BYTE = 8, SPARE_STEPS = 1 << 20 };

typedef struct {
    Value value; /* Borrowed from Binder.made. */
    const Type *type;
} Bound;

typedef struct {
    SavedModel *saved;
    Compiler *compiler;
    Error *err;
    Value made;      /* A list that owns every container, so that the functions here pass borrowed values. */
    AddressMap seen; /* Pickled containers and objects, to their position in `bound`. */
    Bound *bound;
    size_t bound_count, bound_capacity;
    size_t steps_left;
    int depth;
    bool is_placed; /* The error already says which attribute is at fault. */
} Binder;

static bool bind(Binder *binder, Value pickled, const Type *type, Value *result);
static const Type *infer_type(Binder *binder, Value pickled, int depth);

static bool keep(Binder *binder, Value value)
{
    bool kept = list_push(binder->made.list, value, binder->err);
    value_release(value);
    return kept;
}

static bool report_mismatch(const Binder *binder, const Type *type)
{
    return error_set(binder->err, "its value is not %s, as the code says",
                     type_spelling(binder->compiler->arena, type));
}

static bool blame(Binder *binder, const Class *class, const char *attribute)
{
    if (!binder->is_placed) error_prefix(binder->err, "%s.%s", class->type.name, attribute);
    binder->is_placed = true;
    return false;
}

static bool bind_items(Binder *binder, Value pickled, const Type *type, Value *result)
{
    const List *items = pickled.list;
    if (type->kind == TYPE_TUPLE && items->count != (size_t)type->count) return report_mismatch(binder, type);
    if (!list_new(NULL, pickled.kind, items->count, result, binder->err) || !keep(binder, *result)) return false;
    if (type->kind == TYPE_TUPLE && type->name) result->list->type = type;
    Value key = value_none(), item;
    for (size_t i = 0; i < items->count; i++) {
        if (!bind(binder, items->items[i], type->count > 0 ? type->items[i % type->count] : type, &item)) return false;
        if (pickled.kind != VALUE_DICT) {
            if (!list_push(result->list, item, binder->err)) return false;
        } else if (i % 2 == 0) {
            key = item;
        } else if (key.kind >= VALUE_TUPLE) {
            return error_set(binder->err, "a container cannot be the key of a dict");
        } else if (!dict_set(result->list, key, item, binder->err)) {
            return false;
        }
    }
    return true;
}

/* Picklers write attributes in the order of the class, so the search starts there. */
static const Value *find_attribute(Binder *binder, const List *state, const char *name, size_t position)
{
    size_t count = state->count / 2;
    for (size_t tried = 0; tried < count && binder->steps_left > 0; tried++, binder->steps_left--) {
        const Value *key = &state->items[(position + tried) % count * 2];
        if (key->kind == VALUE_STRING && names_equal(key->string->bytes, name)) return key + 1;
    }
    return NULL;
}

/* `state` is None if __setstate__ will give the value. */
static bool bind_attribute(Binder *binder, Value state, const char *name, int position, const Type *type, Value *result)
{
    if (state.kind == VALUE_NONE) return placeholder_new(NULL, type, result, binder->err) && keep(binder, *result);
    const Value *pickled = find_attribute(binder, state.list, name, position);
    return pickled ? bind(binder, *pickled, type, result) : error_set(binder->err, "the archive has no value for it");
}

static bool bind_fields(Binder *binder, const Class *class, Value state, Value *result)
{
    const Type *type = &class->type;
    if (!list_new(NULL, VALUE_OBJECT, type->count, result, binder->err) || !keep(binder, *result)) return false;
    result->list->type = type;
    for (int i = 0; i < type->count; i++) {
        Value field;
        if (!bind_attribute(binder, state, type->fields[i], i, type->items[i], &field))
            return blame(binder, class, type->fields[i]);
        if (!list_push(result->list, field, binder->err)) return false;
    }
    return true;
}

/* The first module of a class decides whether an attribute that is declared a Tensor is an object. */
static const Type *attribute_type_for(Binder *binder, Class *class, Member *member, Value state, int position)
{
    const Type *declared = member_type(binder->compiler, class, member);
    if (!declared || state.kind == VALUE_NONE || member->attribute.count > 0 || !type_member(declared, TYPE_TENSOR))
        return declared;
    const Value *pickled = find_attribute(binder, state.list, member->attribute.name, position);
    if (!pickled || pickled->kind != VALUE_OBJECT) return declared;
    const Type *own = infer_type(binder, *pickled, 0);
    const TensorObject *kind = own ? tensor_object_in(own) : NULL;
    if (kind && kind->may_be_attribute) member->type = own;
    return own ? member->type : NULL;
}

/* Its attributes come first, since one of them may hold another module of its class. */
static bool bind_module(Binder *binder, Class *class, Value state, Value *result)
{
    const ModuleClass *module = class->module;
    Value *values = mem_zeroed(module->count, sizeof *values, binder->err);
    bool ok = values != NULL;
    for (int i = 0; ok && i < module->count; i++) {
        Member *member = &module->members[i];
        const char *name = member->attribute.name;
        const Type *type = attribute_type_for(binder, class, member, state, i);
        ok = (type && bind_attribute(binder, state, name, i, type, &values[i])) || blame(binder, class, name);
    }
    ok = ok && module_tree_add(&binder->saved->tree, class, values, result, binder->err);
    mem_free(values);
    return ok;
}

static bool bind_attributes(Binder *binder, Class *class, Value state, Value *result)
{
    size_t steps = class->module ? class->module->count : class->type.count;
    if (binder->steps_left < steps) return error_set(binder->err, "its classes have too many attributes");
    binder->steps_left -= steps;
    return class->module ? bind_module(binder, class, state, result) : bind_fields(binder, class, state, result);
}

/* The code declares a Tensor where a state may hold a quantised or sparse one. */
static const Type *state_type(Binder *binder, Value pickled, const Type *declared)
{
    Compiler *compiler = binder->compiler;
    if (pickled.kind == VALUE_OBJECT && type_member(declared, TYPE_TENSOR)) {
        const Type *own = infer_type(binder, pickled, 0);
        return !own || tensor_object_in(own) ? own : declared;
    }
    bool is_plain_tuple = declared->kind == TYPE_TUPLE && !declared->name;
    if (!is_plain_tuple || pickled.kind != VALUE_TUPLE || pickled.list->count != (size_t)declared->count)
        return declared;
    const Type **items = arena_alloc(compiler->arena, declared->count, sizeof *items, binder->err);
    if (!items || !compiler_spend(compiler, declared->count, (Span){0})) return NULL;
    for (int i = 0; i < declared->count; i++) {
        items[i] = state_type(binder, pickled.list->items[i], declared->items[i]);
        if (!items[i]) return NULL;
    }
    return type_build(compiler->arena, TYPE_TUPLE, items, declared->count, binder->err);
}

static bool bind_unrestored(Binder *binder, Class *class, Definition *method, Value pickled, Value *result)
{
    SavedModel *saved = binder->saved;
    const Signature *signature = definition_signature(binder->compiler, method);
    if (!signature) return false;
    if (signature->count != 2) return error_at(binder->err, method->syntax->span, "__setstate__ must take one state");
    const Type *type = signature->formals[1].type;
    if (!method->scope->module->is_prelude) type = state_type(binder, pickled, type);
    Value state;
    if (!type || !bind(binder, pickled, type, &state)) return blame(binder, class, "__setstate__");
    Unrestored next = {.method = method};
    if (!bind_attributes(binder, class, value_none(), result) ||
        !module_tree_hold(&saved->tree, "object", *result, &class->type, &next.object, binder->err) ||
        !module_tree_hold(&saved->tree, "state", state, type, &next.state, binder->err) ||
        !ARENA_RESERVE(&saved->tree.arena, saved->unrestored, saved->unrestored_capacity, saved->unrestored_count + 1,
                       binder->err))
        return false;
    saved->unrestored[saved->unrestored_count++] = next;
    return true;
}

static bool bind_enum(const Binder *binder, const Type *type, Value value, Value *result)
{
    for (int i = 0; i < type->count; i++) {
        if (!value_identical(type->members[i], value)) continue;
        *result = (Value){.kind = VALUE_ENUM, .member = i, .type = type};
        return true;
    }
    return report_mismatch(binder, type);
}

/* Narrows `type` to the object's class. */
static bool bind_object(Binder *binder, const List *object, const Type **type, Value *result)
{
    if (object->count != 2) return report_mismatch(binder, *type);
    Class *class = printed_find_class(binder->compiler, object->items[0].string->bytes);
    const Type *own = class ? class_type(binder->compiler, class) : NULL;
    if (!own) return false;
    const TensorObject *kind = tensor_object_in(own);
    if (kind && !tensor_object_in(*type)) {
        const char *place = kind->may_be_attribute ? "an attribute in every module of its class" : "a packed weight";
        return error_set(binder->err, "a %s tensor is supported only as %s or a constant", kind->adjective, place);
    }
    if (own != &class->type || own->kind == TYPE_TUPLE || !type_is_subtype(own, *type))
        return report_mismatch(binder, *type);
    *type = own;
    Value state = object->items[1];
    if (own->kind == TYPE_ENUM && !class->module) return bind_enum(binder, own, state, result);
    Definition *restore = class_method(own, "__setstate__");
    if (restore) return bind_unrestored(binder, class, restore, state, result);
    if (state.kind != VALUE_DICT) return error_set(binder->err, "an object of %s has no attributes", own->name);
    return bind_attributes(binder, class, state, result);
}

/* What the pickle shares stays shared. Strings become immortal, so that they can be constants of a program. */
static bool bind_shared(Binder *binder, Value pickled, const Type *type, Value *result)
{
    size_t position;
    if (address_map_find(&binder->seen, pickled.refs, &position) &&
        (pickled.kind == VALUE_STRING || type_is_subtype(binder->bound[position].type, type))) {
        *result = binder->bound[position].value;
        return true;
    }
    if (binder->depth == MAX_NESTING)
        return error_set(binder->err, "its value is nested more than %d deep, or holds itself", MAX_NESTING);
    binder->depth++;
    bool ok;
    if (pickled.kind == VALUE_STRING) {
        ok = string_constant(&binder->saved->tree.arena, pickled.string->bytes, pickled.string->length, result,
                             binder->err);
    } else if (pickled.kind == VALUE_OBJECT) {
        ok = bind_object(binder, pickled.list, &type, result);
    } else {
        ok = bind_items(binder, pickled, type, result);
    }
    binder->depth--;
    if (!ok || !ARRAY_RESERVE(binder->bound, binder->bound_capacity, binder->bound_count + 1, binder->err))
        return false;
    binder->bound[binder->bound_count] = (Bound){*result, type};
    return address_map_put(&binder->seen, pickled.refs, binder->bound_count++, binder->err);
}

static bool is_of_kind(Value value, const Type *type)
{
    static const TypeKind kinds[] = {
        [VALUE_NONE] = TYPE_NONE,     [VALUE_BOOL] = TYPE_BOOL,       [VALUE_INT] = TYPE_INT,
        [VALUE_FLOAT] = TYPE_FLOAT,   [VALUE_DEVICE] = TYPE_DEVICE,   [VALUE_STRING] = TYPE_STR,
        [VALUE_TENSOR] = TYPE_TENSOR, [VALUE_TUPLE] = TYPE_TUPLE,     [VALUE_LIST] = TYPE_LIST,
        [VALUE_DICT] = TYPE_DICT,     [VALUE_COMPLEX] = TYPE_COMPLEX,
    };
    if (type->kind == TYPE_SCALAR) return value_is_scalar(value);
    return type->kind == TYPE_ANY || type->kind == kinds[value.kind];
}

static bool bind_either(Binder *binder, Value pickled, const Type *either, Value *result)
{
    bool tried = false;
    for (int i = 0; i < either->count; i++) {
        if (!is_of_kind(pickled, either->items[i])) continue;
        if (bind(binder, pickled, either->items[i], result)) return true;
        if (binder->err->kind == ERROR_MEMORY) return false;
        tried = true;
    }
    return tried ? false : report_mismatch(binder, either);
}

static bool bind(Binder *binder, Value pickled, const Type *type, Value *result)
{
    if (binder->steps_left == 0) return error_set(binder->err, "its values repeat one another too often");
    binder->steps_left--;
    if (pickled.kind == VALUE_OBJECT) return bind_shared(binder, pickled, type, result);
    if (type->kind == TYPE_UNION) return bind_either(binder, pickled, type, result);
    if (!is_of_kind(pickled, type)) return report_mismatch(binder, type);
    if (pickled.kind >= VALUE_TUPLE || pickled.kind == VALUE_STRING) return bind_shared(binder, pickled, type, result);
    *result = pickled;
    return true;
}

/* The code does not declare a constant's type. A list's is that of its first item. */
static const Type *infer_type(Binder *binder, Value pickled, int depth)
{
    Compiler *compiler = binder->compiler;
    if (pickled.kind == VALUE_OBJECT) {
        Class *class = printed_find_class(compiler, pickled.list->items[0].string->bytes);
        return class ? class_type(compiler, class) : NULL;
    }
    for (TypeKind kind = TYPE_NONE; kind <= TYPE_DEVICE; kind++) {
        if (is_of_kind(pickled, type_simple(kind))) return type_simple(kind);
    }
    if (depth == MAX_TYPE_DEPTH) return refuse(compiler, (Span){0}, "it is nested more than %d deep", MAX_TYPE_DEPTH);
    TypeKind kind = pickled.kind == VALUE_TUPLE ? TYPE_TUPLE : pickled.kind == VALUE_LIST ? TYPE_LIST : TYPE_DICT;
    const List *list = pickled.list;
    size_t count = kind == TYPE_TUPLE ? list->count : kind == TYPE_LIST ? 1 : 2;
    if (!compiler_spend(compiler, count + 1, (Span){0})) return NULL;
    const Type **items = arena_alloc(compiler->arena, count, sizeof *items, binder->err);
    if (!items) return NULL;
    for (size_t i = 0; i < count; i++) {
        items[i] = type_simple(kind == TYPE_DICT && i == 0 ? TYPE_STR : TYPE_TENSOR);
        if (i < list->count) items[i] = infer_type(binder, list->items[i], depth + 1);
        if (!items[i]) return NULL;
    }
    return type_build(compiler->arena, kind, items, (int)count, binder->err);
}

static bool bind_constants(Binder *binder, Value constants)
{
    SavedModel *saved = binder->saved;
    if (constants.kind != VALUE_TUPLE) return error_set(binder->err, "constants.pkl does not hold a tuple");
    saved->tree.constants =
        arena_alloc(&saved->tree.arena, constants.list->count, sizeof *saved->tree.constants, binder->err);
    if (!saved->tree.constants) return false;
    for (size_t i = 0; i < constants.list->count; i++) {
        const char *name = names_format(&saved->tree.arena, binder->err, "c%zu", i);
        const Type *type = infer_type(binder, constants.list->items[i], 0);
        Value value;
        if (!type || !bind(binder, constants.list->items[i], type, &value)) {
            error_prefix(binder->err, "CONSTANTS.c%zu", i);
            return false;
        }
        if (!module_tree_hold(&saved->tree, name, value, type, &saved->tree.constants[saved->tree.constant_count++],
                              binder->err))
            return false;
    }
    return true;
}

static bool bind_root(Binder *binder, Value root, Value constants)
{
    SavedModel *saved = binder->saved;
    if (root.kind != VALUE_OBJECT) return error_set(binder->err, "data.pkl does not hold a module");
    saved->tree.root_class = printed_find_class(binder->compiler, root.list->items[0].string->bytes);
    const Type *type = saved->tree.root_class ? class_type(binder->compiler, saved->tree.root_class) : NULL;
    if (!type) return false;
    if (!saved->tree.root_class->module) return error_set(binder->err, "data.pkl does not hold a module");
    return bind_constants(binder, constants) && bind(binder, root, type, &saved->tree.root);
}

bool saved_bind_values(SavedModel *saved, const SavedParts *parts)
{
    Error *err = saved->tree.compiler->err;
    Binder binder = {saved, saved->tree.compiler, err,
                     .steps_left = parts->pickle_bytes * STEPS_PER_BYTE + SPARE_STEPS};
    bool ok = list_new(NULL, VALUE_LIST, 0, &binder.made, err) && bind_root(&binder, parts->root, parts->constants) &&
              module_slots_group(&saved->tree.module_slots, err);
    value_release(binder.made);
    address_map_free(&binder.seen);
    mem_free(binder.bound);
    return ok;
}
