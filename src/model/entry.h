/* entry.h: a model's entry, as a function for each signature that its calls have.
 * In a .py file, a parameter with no annotation is *open*: it takes its type from its argument. A signature is the
 * types of the open parameters. An entry with none has one function, which is compiled at once.
 * One thread at a time may compile. Signatures never change or move. */
#pragma once

#include "model/gradient_entry.h"
#include "model/model.h"

enum { MAX_SIGNATURES = 256 }; /* Each takes memory for as long as the model lasts. */

typedef struct Signature {
    const struct Signature *next;
    int number;               /* From 0, in order of first use. */
    const Type **types;       /* By parameter. NULL for one that is not open, or is not given. */
    const Function *function; /* NULL if it does not compile. */
    Error failure;
} Signature;

typedef enum { TARGET_METHOD, TARGET_GETTER, TARGET_SETTER } TargetKind;

/* What an entry does. */
typedef struct {
    const char *name; /* As for model_entry, or of an attribute. */
    TargetKind kind;
    GradientRequest gradient;
} Target;

typedef struct {
    Model *model;
    Target target;
    const Function *declared; /* If any parameter is open, it is not to be run, and its result is Any. */
    bool is_open;
    const Signature *signatures; /* The newest first. */
    Arena arena;
} Entry;

/* Borrows the target's strings. Finish with entry_destroy, even if this fails. */
bool entry_init(Entry *entry, Model *model, const Target *target, Error *err);
void entry_destroy(Entry *entry); /* Accepts a zeroed one. */

static inline bool parameter_is_open(const Parameter *parameter)
{
    return parameter->type->kind == TYPE_VARIABLE;
}

bool signature_matches(const Entry *entry, const Signature *signature, const Type *const *types);
/* Whether entry_specialize would leave the entry as it is. Several threads may then call that at once. */
bool entry_is_ready(const Entry *entry, const Type *const *types);
/* Compiles the signature when it is first met. If that fails, so does each later call for it. */
const Signature *entry_specialize(Entry *entry, const Type *const *types, Error *err);
