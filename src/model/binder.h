/* binder.h: gives a call, whose arguments came as text and files, the function for their types. See entry.h. */
#pragma once

#include "model/arguments.h"
#include "model/entry.h"

/* It must not move. */
typedef struct {
    Entry entry;
    Arguments declared;               /* Bind the shared arguments here, before the first binder_choose. */
    struct Specialized **specialized; /* By Signature.number: the same arguments, as its function takes them. */
} Binder;

/* Finish with binder_destroy, even if this fails. */
bool binder_init(Binder *binder, Model *model, const char *name, Error *err);
void binder_destroy(Binder *binder); /* Accepts a zeroed one. */

/* Gives the function and its shared arguments for a call with these arguments of its own, and finishes reading those.
 * `own` and `options` may be NULL. Unless it `may_compile`, it leaves NULL for a new signature and changes nothing,
 * so that several threads may call it at once. */
bool binder_choose(Binder *binder, Argument *own, const ConformOptions *options, bool may_compile,
                   const Arguments **chosen, Error *err);
