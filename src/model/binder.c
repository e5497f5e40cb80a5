#include "model/binder.h"

#include "base/memory.h"

typedef struct Specialized {
    Arguments arguments;
    bool is_complete;
    Error failure; /* Of a shared argument that this function cannot take. */
} Specialized;

bool binder_init(Binder *binder, Model *model, const char *name, Error *err)
{
    *binder = (Binder){0};
    if (!entry_init(&binder->entry, model, &(Target){.name = name}, err)) return false;
    if (!arguments_init(&binder->declared, binder->entry.declared, err)) return false;
    if (binder->entry.is_open) binder->specialized = mem_zeroed(MAX_SIGNATURES, sizeof *binder->specialized, err);
    return !binder->entry.is_open || binder->specialized;
}

static void specialized_free(Specialized *specialized)
{
    if (specialized) arguments_destroy(&specialized->arguments);
    mem_free(specialized);
}

void binder_destroy(Binder *binder)
{
    for (int i = 0; binder->specialized && i < MAX_SIGNATURES; i++)
        specialized_free(binder->specialized[i]);
    mem_free(binder->specialized);
    arguments_destroy(&binder->declared);
    entry_destroy(&binder->entry);
    *binder = (Binder){0};
}

/* A shared argument of another type than the signature's is left out, since each of its calls replaces it. */
static bool share_arguments(const Arguments *declared, const Signature *signature, Arguments *to, Error *err)
{
    if (!arguments_init(to, signature->function, err)) return false;
    for (int i = 0; i < declared->entry->param_count; i++) {
        const Argument *shared = &declared->shared[i];
        const Type *type = signature->types[i];
        to->dtypes[i] = declared->dtypes[i];
        if (!shared->given || (type && !type_equal(type, argument_type(shared)))) continue;
        ConformOptions options = {.guard = declared->guard};
        if (!argument_value(to, i, shared, options, &to->shared[i].value, err)) return false;
        to->shared[i].given = true;
    }
    return true;
}

static const Specialized *specialize(Binder *binder, const Signature *signature, Error *err)
{
    Specialized *specialized = mem_zeroed(1, sizeof *specialized, err);
    if (!specialized) return NULL;
    specialized->is_complete = share_arguments(&binder->declared, signature, &specialized->arguments, err);
    if (!specialized->is_complete && err->kind == ERROR_MEMORY) {
        specialized_free(specialized);
        return NULL;
    }
    if (!specialized->is_complete) specialized->failure = *err;
    return binder->specialized[signature->number] = specialized;
}

static bool finish_own(const Binder *binder, const Arguments *chosen, Argument *own, ConformOptions options, Error *err)
{
    options.inferred = NULL; /* Lines may differ in the types of these, and so in their dtypes. */
    for (int i = 0; i < chosen->entry->param_count; i++) {
        if (!own[i].given || !parameter_is_open(&binder->declared.entry->params[i])) continue;
        Value value;
        if (!argument_value(chosen, i, &own[i], options, &value, err)) return false;
        argument_release(&own[i]);
        own[i] = (Argument){.given = true, .value = value};
    }
    return true;
}

static bool choose(Binder *binder, const Type *const *types, bool may_compile, const Arguments **chosen, Error *err)
{
    if (!may_compile && !entry_is_ready(&binder->entry, types)) return true;
    const Signature *signature = entry_specialize(&binder->entry, types, err);
    if (!signature) return false;
    const Specialized *specialized = binder->specialized[signature->number];
    if (!specialized && !may_compile) return true;
    if (!specialized && !(specialized = specialize(binder, signature, err))) return false;
    if (specialized->is_complete) {
        *chosen = &specialized->arguments;
    } else {
        *err = specialized->failure;
    }
    return specialized->is_complete;
}

bool binder_choose(Binder *binder, Argument *own, const ConformOptions *options, bool may_compile,
                   const Arguments **chosen, Error *err)
{
    const Arguments *declared = &binder->declared;
    *chosen = binder->entry.is_open ? NULL : declared;
    if (*chosen) return true;
    const Type **types = mem_zeroed(declared->entry->param_count, sizeof *types, err);
    for (int i = 0; types && i < declared->entry->param_count; i++) {
        const Argument *argument = own && own[i].given ? &own[i] : &declared->shared[i];
        if (argument->given && parameter_is_open(&declared->entry->params[i])) types[i] = argument_type(argument);
    }
    bool ok = types && choose(binder, types, may_compile, chosen, err);
    mem_free(types);
    return ok && (!*chosen || !own || finish_own(binder, *chosen, own, *options, err));
}
