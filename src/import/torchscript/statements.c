/* statements.c: the statements that only printed code has, and what becomes of one that cannot be compiled.
 * An archive is full of branches that never run, so such a statement is an error only for an example that gets there.
 */
#include <string.h>

#include "import/torchscript/printed.h"

typedef struct {
    Block *block;
    Node *last;
    size_t mark;
    Loop *loop;
    const Manager *manager;
} Checkpoint;

static Checkpoint checkpoint_take(const Lowering *fn)
{
    return (Checkpoint){fn->block, fn->block->last, fn->mark, fn->loop, fn->manager};
}

/* After a failure: drops what was emitted since. False if the compiler cannot go on. */
static bool checkpoint_return(Lowering *fn, const Checkpoint *checkpoint)
{
    if (fn->err->kind != ERROR_INPUT || fn->compiler->is_broken) return false;
    while (checkpoint->block->last != checkpoint->last)
        node_unlink(checkpoint->block->last);
    fn->block = checkpoint->block;
    fn->mark = checkpoint->mark;
    fn->loop = checkpoint->loop;
    fn->manager = checkpoint->manager;
    return true;
}

static bool emit_gap(Lowering *fn)
{
    SavedModel *saved = saved_of(fn->compiler);
    const Error *why = fn->err;
    if (why->span.source == fn->span.source) fn->span = why->span;
    const char *message = arena_string(fn->arena, why->message, strcspn(why->message, "\n"), fn->err);
    if (!message || !ARENA_RESERVE(fn->arena, saved->gaps, saved->gap_capacity, saved->gap_count + 1, fn->err))
        return false;
    saved->gaps[saved->gap_count++] = (Gap){fn->span, message};
    return emit_raise(fn, "NotImplementedError", emit_string(fn, message));
}

/* Of (message, class), where the class is as "builtins.ValueError". Old files leave it out. */
static bool lower_exception(Lowering *fn, const Ast *call)
{
    if (call->count == 0) return refuse(fn, call->span, "RaiseException() needs a message");
    const char *kind = call->count > 1 && call->items[1]->kind == AST_STRING ? call->items[1]->text : "RuntimeError";
    if (strrchr(kind, '.')) kind = strrchr(kind, '.') + 1;
    Var *message = lower_expression(fn, call->items[0], NULL);
    return emit_raise(fn, kind, require(fn, message, type_simple(TYPE_STR), call->span, "the message"));
}

/* A function is nested only to be forked by the next statement. It runs at once, and its name holds its result. */
static bool lower_forked(Lowering *fn, const Ast *function)
{
    const Ast *body = function->body, *last = body->items[body->count - 1];
    if (function->left->count > 0 || last->kind != AST_RETURN || !last->value)
        return refuse(fn, function->span, "a nested function must take nothing, and end with its result");
    for (int i = 0; i < body->count - 1; i++) {
        if (!lower_statement(fn, body->items[i])) return false;
    }
    return !fn->block || local_assign(fn, function, lower_expression(fn, last->value, NULL), NULL);
}

static bool lower_any(Lowering *fn, const Ast *statement, LowerStatement lower)
{
    if (statement->kind == AST_FUNCTION) return lower_forked(fn, statement);
    if (statement->kind == AST_RETURN && statement->value) return lower_printed_return(fn, statement->value);
    const Ast *value = statement->kind == AST_EXPRESSION ? statement->value : NULL;
    if (!value || value->kind != AST_CALL) return lower(fn, statement);
    const char *path = NULL;
    if (!lower_path(fn, value->value, &path)) return false;
    return names_equal(path, "ops.prim.RaiseException") ? lower_exception(fn, value) : lower(fn, statement);
}

bool lower_printed_statement(Lowering *fn, const Ast *statement, LowerStatement lower)
{
    Checkpoint checkpoint = checkpoint_take(fn);
    /* A jump is noted by its loop, so it could not be taken back. */
    if (statement->kind == AST_BREAK || statement->kind == AST_CONTINUE) {
        error_at(fn->err, statement->span, "printed code has no 'break' or 'continue'");
    } else if (lower_any(fn, statement, lower)) {
        return true;
    }
    fn->span = statement->span;
    return checkpoint_return(fn, &checkpoint) && emit_gap(fn);
}
