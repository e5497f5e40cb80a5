/* dialect.h: where code that a program wrote differs from source that people write.
 * The prelude is source in any case. In a dialect strings are bytes, and nothing at module level is run or changed. */
#pragma once

#include "frontend/lowering/lowering.h"

typedef bool (*LowerStatement)(Lowering *fn, const Ast *statement);

typedef struct Dialect {
    const char *(*global_path)(const char *name); /* Of a name that needs no import, or NULL. */
    /* The class or function that is `outer`.`name`. Leaves NULL if there is none. */
    bool (*member)(Compiler *compiler, const Symbol *outer, const char *name, Symbol **member);
    const Type *(*class_type)(Compiler *compiler, Class *class);
    bool (*statement)(Lowering *fn, const Ast *statement, LowerStatement ordinary);
    /* These two leave NULL if the path has its ordinary meaning. */
    bool (*call)(Lowering *fn, const char *path, const Ast *call, Var **result);
    bool (*value)(Lowering *fn, const char *path, Var **result);
    /* The held value that `var` is, if code means something else where it knows that; else NULL. Such a value is
     * followed into calls, by compiling the callee for it, and out of them. */
    const struct Member *(*followed)(const Compiler *compiler, Var *var);
    /* What a call with these arguments compiles: the definition, or a copy that takes other types. */
    Definition *(*variant)(Compiler *compiler, Definition *definition, const Arguments *args);
} Dialect;

/* NULL for source. */
static inline const Dialect *dialect_of(const Compiler *compiler, const Scope *scope)
{
    return scope->module->is_prelude ? NULL : compiler->dialect;
}
