/* settings.c: calls at module level that change torch's settings. They are not run, so those that would change a
 * result are refused. */
#include <string.h>

#include "base/memory.h"
#include "frontend/compiler.h"
#include "ir/call_graph.h"

typedef struct {
    Compiler *compiler;
    Scope *scope;
} Search;

static const Symbol *find_global(const Search *search, const Ast *name)
{
    return name->kind == AST_NAME ? names_find(&search->scope->module->symbols, name->text) : NULL;
}

/* The last word of what a call takes from a library, even if it was imported under another name. Else NULL. */
static const char *library_callee(const Search *search, const Ast *call)
{
    if (call->kind != AST_CALL) return NULL;
    const Ast *root = ast_root(call->value);
    const Symbol *known = find_global(search, root);
    if (known && known->kind != SYMBOL_EXTERNAL) return NULL;
    if (!known || root != call->value) return call->value->text;
    const char *dot = strrchr(known->path, '.');
    return dot ? dot + 1 : known->path;
}

/* Whether its one argument is this bool or string, or a dotted name that ends so. */
static bool is_given(const Ast *call, const char *word)
{
    const Ast *given = call->count == 1 ? call->items[0] : NULL;
    if (given && given->kind == AST_KEYWORD) given = given->value;
    if (given && given->kind == AST_BOOL) return names_equal(word, given->integer ? "True" : "False");
    return given && (given->kind == AST_ATTRIBUTE || given->kind == AST_STRING) && names_equal(given->text, word);
}

static bool note_seed(void *data, const Ast *node)
{
    Search *search = data;
    if (names_equal(library_callee(search, node), "manual_seed")) search->scope->seed_setting = node;
    return compiler_spend(search->compiler, 1, node->span);
}

static bool note_setting(void *data, const Ast *node)
{
    static const struct {
        const char *name, *harmless, *advice;
    } fixed[] = {
        {"set_default_dtype", "float32", "the default dtype is always float32; pass dtype= instead"},
        {"set_default_tensor_type", "FloatTensor", "the default dtype is always float32; pass dtype= instead"},
        {"set_default_device", "cpu", "the default device is that of --device"},
        {"set_printoptions", "default", "tensors are always printed with PyTorch's default options"},
        {"set_flush_denormal", "False", "denormal numbers are never flushed to zero"},
    };
    Search *search = data;
    if (node->kind != AST_CALL) return true;
    /* As the usual `set_seed(0)`. */
    const Symbol *own = find_global(search, node->value);
    if (own && own->kind == SYMBOL_FUNCTION) return ast_visit(own->definition->syntax->body, note_seed, search);
    const char *name = library_callee(search, node);
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (names_equal(fixed[i].name, name) && !is_given(node, fixed[i].harmless))
            return refuse(search->compiler, node->span, "%s", fixed[i].advice);
    }
    if (names_equal(name, "set_grad_enabled") && !is_given(node, "True")) search->scope->grad_setting = node;
    return note_seed(search, node);
}

bool settings_note(Compiler *compiler, Scope *scope, const Ast *expression)
{
    return ast_visit(expression, note_setting, &(Search){compiler, scope});
}

static bool sees_grad_mode(const CallGraph *graph)
{
    for (int f = 0; f < graph->count; f++) {
        FOR_EACH_NESTED (node, graph->functions[f]->body) {
            if (node->kind != NODE_OP || !(node->op->flags & OP_AUTOGRAD)) continue;
            if (node->op->variant == AUTOGRAD_TRACK || node->op->variant == AUTOGRAD_READ_MODE) return true;
        }
    }
    return false;
}

bool settings_check(Compiler *compiler, const Scope *scope, const Function *entry)
{
    const Ast *seed = scope->seed_setting, *mode = scope->grad_setting;
    if (!seed && !mode) return true;
    CallGraph graph = {0};
    bool ok = call_graph_add(&graph, entry, compiler->err);
    if (ok && seed && call_graph_applies(&graph, ID_RANDOM) && !call_graph_applies(&graph, ID_MANUAL_SEED))
        ok = error_at(compiler->err, seed->span,
                      "a seed that is set while the file is loaded has no effect; set it in the entry, or give --seed");
    if (ok && mode && sees_grad_mode(&graph))
        ok = error_at(compiler->err, mode->span,
                      "the gradient mode cannot be set outside a function; use @torch.no_grad()");
    call_graph_free(&graph);
    return ok;
}
