/* mode.c: whether an archive has training mode written into its code, as a trace may.
 * The flags are not enough to go by, since eval() clears those of a trace too. */
#include <string.h>

#include "import/torchscript/printed.h"

enum { NORM_RUNNING_MEAN = 3, NORM_TRAINS = 5, ATTENTION_DROPOUT = 4 };

static bool is_true(const Ast *call, int index)
{
    return index < call->count && call->items[index]->kind == AST_BOOL && call->items[index]->integer;
}

static bool is_positive(const Ast *call, int index)
{
    return index < call->count && call->items[index]->kind == AST_FLOAT && call->items[index]->real > 0;
}

/* Whether its literal arguments make an operator do what it would not after eval(). */
static bool trains(const Ast *call, const char *name)
{
    if (names_equal(name, "batch_norm") || names_equal(name, "instance_norm"))
        return is_true(call, NORM_TRAINS) && call->items[NORM_RUNNING_MEAN]->kind != AST_NONE;
    if (names_equal(name, "scaled_dot_product_attention")) return is_positive(call, ATTENTION_DROPOUT);
    bool is_recurrent = names_equal(name, "lstm") || names_equal(name, "gru") || names_after(name, "rnn_");
    if (!is_recurrent && !strstr(name, "dropout") && !names_after(name, "rrelu")) return false;
    /* In each of these the flag follows a rate. */
    for (int i = 1; i < call->count; i++) {
        if (is_positive(call, i - 1) && is_true(call, i)) return true;
    }
    return false;
}

static bool is_free_of_training(void *data, const Ast *node)
{
    (void)data;
    const Ast *callee = node->kind == AST_CALL ? node->value : NULL;
    bool is_operator = callee && callee->kind == AST_ATTRIBUTE && names_equal(callee->value->text, "torch");
    return !is_operator || !trains(node, callee->text);
}

void saved_find_mode(SavedModel *saved, bool is_trace)
{
    ModuleTree *tree = &saved->tree;
    /* PyTorch saves a function as a module of this class, with a flag that nobody set. */
    if (names_equal(tree->root_class->type.name, "PlaceholderModule")) module_tree_eval(tree);
    tree->always_trains = is_trace && module_tree_training_note(tree);
    for (size_t i = 0; i < saved->source_count && !tree->always_trains; i++)
        tree->always_trains = !ast_visit(saved->syntax[i], is_free_of_training, NULL);
}
