/* The dialect that knows no class: it notes each call, and makes none. */
#include <string.h>

#include "io/saved_tensor.h"
#include "io/unpickler.h"

enum { MAX_KEY_BYTES = 1024 };

static const char STORAGE[] = "a storage"; /* No global is named so, for want of a dot. */

const char *record_name(Value value)
{
    return value.kind == VALUE_OBJECT ? value.list->items[RECORD_NAME].string->bytes : "";
}

Value record_part(Value value, int part)
{
    return value.kind == VALUE_OBJECT && value.list->count == RECORD_ITEMS ? value.list->items[part] : value_none();
}

static bool is_key(Value key)
{
    return key.kind == VALUE_STRING && key.string->length <= MAX_KEY_BYTES;
}

Value record_storage(Value value)
{
    Value description = record_part(value, RECORD_ARGUMENTS);
    return strcmp(record_name(value), STORAGE) == 0 && is_key(tuple_item(description, STORAGE_KEY)) ? description
                                                                                                    : value_none();
}

Value tuple_item(Value tuple, size_t position)
{
    return tuple.kind == VALUE_TUPLE && position < tuple.list->count ? tuple.list->items[position] : value_none();
}

static bool note_global(Unpickler *unpickler, Value name, Value *result)
{
    return unpickler_container(unpickler, VALUE_OBJECT, &name, 1, result);
}

static bool note_other(Unpickler *unpickler, const char *what, Value *result)
{
    Value name;
    return string_new(what, strlen(what), &name, unpickler->err) && unpickler_keep(unpickler, name) &&
           note_global(unpickler, name, result);
}

static bool note_call(Unpickler *unpickler, Value callee, Value arguments, Value *result)
{
    Value entries = value_none();
    /* Protocol 1 makes every instance through this function, of (class, base class, value of the base). */
    if (strcmp(record_name(callee), "copy_reg._reconstructor") == 0) {
        callee = tuple_item(arguments, 0);
        if (tuple_item(arguments, 2).kind == VALUE_DICT) entries = tuple_item(arguments, 2);
    }
    if (callee.kind != VALUE_OBJECT)
        return error_set(unpickler->err, "the pickle calls something that cannot be called");
    Value items[RECORD_ITEMS] = {callee.list->items[RECORD_NAME], arguments, value_none(), entries};
    return unpickler_container(unpickler, VALUE_OBJECT, items, RECORD_ITEMS, result);
}

/* The older format also names each class of module this way, as ("module", class, file, source). */
static bool note_persistent(Unpickler *unpickler, Value id, Value *result)
{
    Value key = tuple_item(id, STORAGE_KEY), storage;
    Value kind = tuple_item(id, 0);
    if (kind.kind == VALUE_STRING && strcmp(kind.string->bytes, "module") == 0) {
        *result = tuple_item(id, 1);
        return true;
    }
    if (!is_key(key)) return error_set(unpickler->err, "a storage is described wrongly");
    return dict_set(unpickler->pickle->storages.list, key, id, unpickler->err) &&
           note_other(unpickler, STORAGE, &storage) && note_call(unpickler, storage, id, result);
}

static bool is_record(Value value)
{
    return value.kind == VALUE_OBJECT && value.list->count == RECORD_ITEMS;
}

static bool note_state(Unpickler *unpickler, Value object, Value state)
{
    if (!is_record(object)) return error_set(unpickler->err, "the pickle gives a state to a value that has none");
    Value *place = &object.list->items[RECORD_STATE];
    value_release(*place);
    *place = value_retain(state);
    return true;
}

/* Only a mapping can hold named tensors, so other items are dropped. */
static bool note_items(Unpickler *unpickler, Value object, ValueKind kind, const Value *items, size_t count)
{
    if (kind != VALUE_DICT && object.kind == VALUE_OBJECT) return true;
    if (!is_record(object)) return error_set(unpickler->err, "the pickle adds items to a value that cannot take them");
    Value *entries = &object.list->items[RECORD_ENTRIES], dict;
    if (entries->kind == VALUE_DICT) return unpickler_append(unpickler, entries->list, items, count);
    if (!unpickler_container(unpickler, VALUE_DICT, items, count, &dict)) return false;
    *entries = value_retain(dict);
    return true;
}

bool pickle_read_inert(Pickle *pickle, const char *bytes, size_t size, Error *err)
{
    static const Dialect inert = {.max_opcodes = MAX_INERT_OPCODES,
                                  .global = note_global,
                                  .call = note_call,
                                  .new_object = note_call,
                                  .persistent = note_persistent,
                                  .set_state = note_state,
                                  .add_items = note_items,
                                  .other = note_other};
    return unpickle(&(Unpickler){.pickle = pickle, .err = err}, &inert, bytes, size);
}
