/* Within the class `Net`, the name `__x` stands for `_Net__x`. So does a key of its weights. */
#include <string.h>

#include "base/memory.h"
#include "import/python/evaluator.h"

static bool is_private(const Ast *node)
{
    bool has_name = node->kind == AST_NAME || node->kind == AST_ATTRIBUTE || node->kind == AST_PARAMETER ||
                    node->kind == AST_FUNCTION || node->kind == AST_CLASS;
    if (!has_name || !node->text || !names_after(node->text, "__")) return false;
    return !names_equal(node->text + strlen(node->text) - 2, "__");
}

bool rename_private(Evaluator *e, Ast *node, const char *owner)
{
    if (!node) return true;
    const char *inner = node->kind == AST_CLASS ? node->text + strspn(node->text, "_") : owner;
    if (owner[0] && is_private(node) && !(node->text = names_format(e->arena, e->err, "_%s%s", owner, node->text)))
        return false;
    Ast *parts[] = {node->left, node->right, node->target, node->value, node->condition, node->otherwise};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!rename_private(e, parts[i], owner)) return false;
    }
    for (int i = 0; i < node->count; i++) {
        if (!rename_private(e, node->items[i], owner)) return false;
    }
    return rename_private(e, node->body, inner);
}
