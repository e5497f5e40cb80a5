/* describe.c: what `tsi check` says of a saved model. */
#include "import/torchscript/printed.h"

typedef struct {
    Lowering *fn;
    NameTable seen; /* Spellings of operators, and messages. */
    Text *out;
    int count;
} Findings;

/* False for anything that is not a dotted name. */
static bool write_dotted(const Ast *expression, bool as_path, Text *out)
{
    if (expression->kind == AST_NAME) {
        text_puts(out, as_path && names_equal(expression->text, "torch") ? "aten" : expression->text);
        return true;
    }
    if (expression->kind != AST_ATTRIBUTE || !write_dotted(expression->value, as_path, out)) return false;
    text_printf(out, ".%s", expression->text);
    return true;
}

static bool check_callee(Findings *findings, const Ast *callee)
{
    Lowering *fn = findings->fn;
    Text path = {0};
    bool ok = true;
    if (write_dotted(callee, true, &path) && !names_find(&findings->seen, text_string(&path))) {
        char *kept = arena_string(fn->arena, text_string(&path), path.length, fn->err);
        ok = kept && names_put(fn->arena, &findings->seen, kept, kept, fn->err);
        if (ok && !printed_call_exists(fn, kept)) {
            text_puts(findings->out, findings->count++ > 0 ? ", " : "");
            write_dotted(callee, false, findings->out);
        }
    }
    text_free(&path);
    return ok;
}

static bool check_call(void *findings, const Ast *node)
{
    return node->kind != AST_CALL || check_callee(findings, node->value);
}

/* Operators are sought in all the code. Other gaps are known only of the methods that were compiled. */
static bool write_gaps(SavedModel *saved, Text *out, Error *err)
{
    Lowering fn;
    if (!module_tree_begin(&saved->tree, "check", NULL, 0, &fn, err)) return false;
    Findings findings = {.fn = &fn, .out = out};
    text_puts(out, "unsupported operators: ");
    for (size_t i = 0; i < saved->source_count; i++) {
        if (!ast_visit(saved->syntax[i], check_call, &findings)) return false;
    }
    text_puts(out, findings.count > 0 ? "\n" : "none\n");
    for (size_t i = 0, shown = 0; i < saved->gap_count; i++) {
        const Gap *gap = &saved->gaps[i];
        if (names_find(&findings.seen, gap->message)) continue;
        if (!names_put(&saved->tree.arena, &findings.seen, gap->message, (Gap *)gap, err)) return false;
        if (shown++ == 0) text_puts(out, "lines that fail if they are reached:\n");
        text_printf(out, "  %s:%d: %s\n", gap->span.source->name, span_position(gap->span).line, gap->message);
    }
    return true;
}

bool saved_describe(SavedModel *saved, const char *entry, Text *out, Error *err)
{
    text_printf(out, "module %s, in an archive of version %d\n", saved->tree.root_class->type.name, saved->version);
    return module_tree_describe(&saved->tree, entry, out, err) && write_gaps(saved, out, err);
}
