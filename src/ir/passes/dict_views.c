/* `keys()`, `values()` and `items()` make lists. Where such a list is only measured, indexed or searched for a key, and
 * no dict can change meanwhile, the dict itself is read. So `k in d.keys()` takes constant time, as in Python. */
#include "base/memory.h"
#include "ir/passes/pass.h"

typedef struct {
    OpId maker, item_reader;
    bool holds_keys;
} View;

static const View views[] = {
    {ID_DICT_KEYS, ID_LISTED_KEY, true},
    {ID_DICT_VALUES, ID_LISTED_VALUE, false},
    {ID_DICT_ITEMS, ID_LISTED_ITEM, false},
};

static const View *view_of(const Var *var)
{
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        if (node_is_op(var->node, views[i].maker)) return &views[i];
    }
    return NULL;
}

/* The operator that does with the dict what `node` does with its first input, or ID_NONE. */
static OpId direct_reader(const Node *node)
{
    const View *view = node->kind == NODE_OP && node->input_count > 0 ? view_of(node->inputs[0]) : NULL;
    if (!view) return ID_NONE;
    if (node_is_op(node, ID_LEN)) return ID_DICT_LENGTH;
    if (node_is_op(node, ID_GETITEM)) return view->item_reader;
    if (!view->holds_keys || !node_is_op(node, ID_CONTAINS)) return ID_NONE;
    /* A list and a dict disagree on which floats and tensors are equal. */
    TypeKind kind = node->inputs[0]->type->items[0]->kind;
    return (kind == TYPE_INT || kind == TYPE_STR) && node->inputs[1]->type->kind == kind ? ID_DICT_HAS : ID_NONE;
}

/* Gives each node the number of nodes up to its end, in program order, that may change a dict. */
static int count_writes(const Block *block, int count, int *writes)
{
    for (const Node *node = block->first; node; node = node->next) {
        count += node->kind == NODE_CALL || (node_written_kinds(node) & 1u << KIND_DICT);
        for (int i = 0; i < node->block_count; i++)
            count = count_writes(node->blocks[i], count, writes);
        writes[node->id] = count;
    }
    return count;
}

/* A reader in a loop runs again after the rest of that loop. */
static bool sees_same_dict(const Node *maker, const Node *reader, const int *writes)
{
    while (reader->parent != maker->parent)
        reader = reader->parent->owner;
    return writes[reader->id] == writes[maker->id];
}

static bool read_dicts_directly(Rewrite *rewrite)
{
    const Block *body = rewrite->function->body;
    int *other_uses = rewrite_count_uses(rewrite), *writes = NODE_TABLE(rewrite, int);
    if (!other_uses || !writes) return false;
    count_writes(body, 0, writes);
    FOR_EACH_NESTED (node, body) {
        if (direct_reader(node) && sees_same_dict(node->inputs[0]->node, node, writes))
            other_uses[node->inputs[0]->id]--;
    }
    FOR_EACH_NESTED (node, body) {
        OpId reader = direct_reader(node);
        if (!reader || other_uses[node->inputs[0]->id] > 0) continue;
        node->op = op_find(reader);
        node->inputs[0] = node->inputs[0]->node->inputs[0];
        rewrite->changed = true;
    }
    return true;
}

const Pass pass_dict_views = {.name = "dict_views", .run = read_dicts_directly};
