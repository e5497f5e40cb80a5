#include "model/entry.h"

#include <string.h>

#include "base/memory.h"
#include "model/attributes.h"

static const Type open_type = {.kind = TYPE_VARIABLE, .name = "Any"};

/* The parameters whose types the model asks for. */
typedef struct {
    const char **names;
    size_t count, capacity;
    Error *err;
    bool failed;
} Questions;

static const Type *note_question(void *data, Arena *arena, const char *parameter)
{
    Questions *questions = data;
    if (ARENA_RESERVE(arena, questions->names, questions->capacity, questions->count + 1, questions->err)) {
        questions->names[questions->count++] = parameter;
    } else {
        questions->failed = true;
    }
    return NULL;
}

static int position_of(const Function *function, const char *name)
{
    int position = function->param_count - 1;
    while (position >= 0 && strcmp(function->params[position].name, name) != 0)
        position--;
    return position;
}

static bool declare(Entry *entry, Error *err)
{
    Questions questions = {.err = err};
    Function *declared = python_model_declare(entry->model->python, entry->target.name,
                                              &(ArgumentTypes){note_question, &questions}, err);
    if (!declared || questions.failed) return false;
    for (size_t i = 0; i < questions.count; i++) {
        int position = position_of(declared, questions.names[i]);
        if (position >= 0) declared->params[position].type = &open_type;
        entry->is_open |= position >= 0;
    }
    declared->result = type_simple(TYPE_ANY);
    entry->declared = declared;
    return true;
}

static const Function *compile(Entry *entry, const ArgumentTypes *types, Error *err)
{
    const Target *target = &entry->target;
    if (target->kind == TARGET_GETTER) return model_getter(entry->model, target->name, err);
    if (target->kind == TARGET_SETTER) return model_setter(entry->model, target->name, err);
    const Function *method = model_entry(entry->model, target->name, types, err);
    if (!method || target->gradient.count == 0) return method;
    return gradient_entry(&entry->arena, method, &target->gradient, err);
}

bool entry_init(Entry *entry, Model *model, const Target *target, Error *err)
{
    *entry = (Entry){.model = model, .target = *target};
    if (model->python && target->kind == TARGET_METHOD && !declare(entry, err)) return false;
    if (!entry->is_open) entry->declared = compile(entry, NULL, err);
    return entry->declared != NULL;
}

void entry_destroy(Entry *entry)
{
    arena_free(&entry->arena);
    *entry = (Entry){0};
}

bool signature_matches(const Entry *entry, const Signature *signature, const Type *const *types)
{
    for (int i = 0; i < entry->declared->param_count; i++) {
        const Type *type = signature->types[i];
        if (type != types[i] && !(type && types[i] && type_equal(type, types[i]))) return false;
    }
    return true;
}

static const Signature *find_signature(const Entry *entry, const Type *const *types)
{
    const Signature *signature = entry->signatures;
    while (signature && !signature_matches(entry, signature, types))
        signature = signature->next;
    return signature;
}

static int count_signatures(const Entry *entry)
{
    return entry->signatures ? entry->signatures->number + 1 : 0;
}

bool entry_is_ready(const Entry *entry, const Type *const *types)
{
    return count_signatures(entry) == MAX_SIGNATURES || find_signature(entry, types);
}

/* Of a type that infer_type gave. */
static const Type *copy_type(Arena *arena, const Type *type, Error *err)
{
    if (type->kind <= TYPE_ANY) return type_simple(type->kind);
    const Type **items = arena_raw(arena, type->count, sizeof *items, err);
    for (int i = 0; items && i < type->count; i++) {
        if (!(items[i] = copy_type(arena, type->items[i], err))) return NULL;
    }
    return items ? type_compound(arena, type->kind, items, type->count, err) : NULL;
}

typedef struct {
    const Function *declared;
    const Type *const *types;
    bool failed;
} Answers;

static const Type *answer(void *data, Arena *arena, const char *parameter)
{
    Answers *answers = data;
    int position = position_of(answers->declared, parameter);
    if (position < 0 || !answers->types[position]) return NULL;
    const Type *type = copy_type(arena, answers->types[position], &(Error){0});
    answers->failed |= !type;
    return type;
}

static const Signature *add_signature(Entry *entry, const Type *const *types, Error *err)
{
    int number = count_signatures(entry), count = entry->declared->param_count;
    if (number == MAX_SIGNATURES) {
        error_set(
            err, "the arguments of %s have had %d different sets of types, which is the limit; annotate its parameters",
            entry->declared->name, MAX_SIGNATURES);
        return NULL;
    }
    Signature *signature = arena_alloc(&entry->arena, 1, sizeof *signature, err);
    const Type **copies = signature ? arena_alloc(&entry->arena, count, sizeof *copies, err) : NULL;
    for (int i = 0; copies && i < count; i++) {
        if (types[i] && !(copies[i] = copy_type(&entry->arena, types[i], err))) return NULL;
    }
    if (!copies) return NULL;
    *signature = (Signature){.next = entry->signatures, .number = number, .types = copies};
    Answers answers = {entry->declared, types, false};
    signature->function = compile(entry, &(ArgumentTypes){answer, &answers}, &signature->failure);
    if (answers.failed || (!signature->function && signature->failure.kind == ERROR_MEMORY)) {
        error_out_of_memory(err);
        return NULL;
    }
    return entry->signatures = signature;
}

const Signature *entry_specialize(Entry *entry, const Type *const *types, Error *err)
{
    const Signature *signature = find_signature(entry, types);
    if (!signature) signature = add_signature(entry, types, err);
    if (!signature || signature->function) return signature;
    *err = signature->failure;
    return NULL;
}
