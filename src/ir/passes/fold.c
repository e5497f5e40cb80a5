/* Runs at compile time what does not depend on the arguments, and keeps only the branches that can be taken. */
#include "ir/passes/evaluate.h"
#include "ir/passes/inline.h"

/* An `if` or loop whose blocks are being folded. */
typedef struct Scope {
    const Node *node;
    int exits, continues; /* That target it and have survived. */
    int depth;
    struct Scope *outer;
} Scope;

static bool fold_block(Rewrite *rewrite, Block *block, Scope *scope);

static void remove_after(Rewrite *rewrite, Node *node)
{
    rewrite->changed |= node->next != NULL;
    while (node->next)
        node_unlink(node->next);
}

/* Puts the block's nodes in the place of its owner, which only the block's terminator may target. */
static bool splice(Rewrite *rewrite, Block *block)
{
    Node *owner = block->owner, *last = block->last;
    while (block->first)
        node_move_before(owner, block->first);
    node_unlink(owner);
    rewrite->changed = true;
    if (last->target != owner) {
        remove_after(rewrite, last);
        return true;
    }
    node_unlink(last);
    for (int i = 0; i < owner->output_count; i++) {
        if (!rewrite_replace(rewrite, owner->outputs[i], last->inputs[i])) return false;
    }
    return true;
}

static bool end_block_after(Rewrite *rewrite, Node *node)
{
    if (node->next->kind == NODE_UNREACHABLE) return true;
    Node *end = node_new(rewrite->function, NODE_UNREACHABLE, node->site, NULL, 0, rewrite->err);
    if (!end) return false;
    remove_after(rewrite, node);
    block_append(node->parent, end);
    return true;
}

static void remove_negations(Rewrite *rewrite, Node *branch)
{
    while (node_is_op(branch->inputs[0]->node, ID_NOT)) {
        Var *negated = branch->inputs[0]->node->inputs[0];
        if (negated->type->kind != TYPE_BOOL) return;
        Block *first = branch->blocks[0];
        branch->blocks[0] = branch->blocks[1];
        branch->blocks[1] = first;
        branch->inputs[0] = negated;
        rewrite->changed = true;
    }
}

/* Whether the loop's body runs once and leaves only at its end. */
static bool is_straight(const Node *loop, const Scope *scope)
{
    bool ends_with_exit = loop->blocks[0]->last->target == loop;
    return loop->input_count == 0 && scope->continues == 0 && scope->exits == ends_with_exit;
}

static bool fold_construct(Rewrite *rewrite, Node *node, Scope *outer)
{
    Scope scope = {.node = node, .depth = outer->depth + 1, .outer = outer};
    for (int i = 0; i < node->block_count; i++) {
        if (!fold_block(rewrite, node->blocks[i], &scope)) return false;
    }
    if (node->kind == NODE_LOOP && is_straight(node, &scope)) return splice(rewrite, node->blocks[0]);
    return scope.exits > 0 || end_block_after(rewrite, node);
}

static void count_jump(const Node *jump, Scope *scope)
{
    while (scope->outer && scope->node != jump->target)
        scope = scope->outer;
    ++*(jump->kind == NODE_EXIT ? &scope->exits : &scope->continues);
}

/* Sets `expanded` if the node gave way to others that are still to be folded. */
static bool fold_node(Rewrite *rewrite, Node *node, Scope *scope, bool *expanded)
{
    rewrite_inputs(rewrite, node);
    if (node->target) count_jump(node, scope);
    if (node->kind == NODE_OP || node->kind == NODE_CAST) return evaluate_node(rewrite, node);
    if (node->kind == NODE_CALL && rewrite->inliner && inliner_accepts(rewrite->inliner, node, scope->depth)) {
        *expanded = rewrite->changed = true;
        return inline_call(rewrite->function, node, rewrite->err);
    }
    if (node->kind == NODE_IF) {
        remove_negations(rewrite, node);
        const Var *condition = var_origin(node->inputs[0]);
        *expanded = var_is_constant(condition) && condition->node->constant.kind == VALUE_BOOL;
        int taken = *expanded && !condition->node->constant.i;
        if (*expanded && rewrite->inliner) inliner_refund(rewrite->inliner, node->blocks[!taken]);
        if (*expanded) return splice(rewrite, node->blocks[taken]);
    }
    return node->block_count == 0 || fold_construct(rewrite, node, scope);
}

static bool fold_block(Rewrite *rewrite, Block *block, Scope *scope)
{
    for (Node *node = block->first; node;) {
        Node *prev = node->prev, *next = node->next;
        bool expanded = false;
        if (!fold_node(rewrite, node, scope, &expanded)) return false;
        if (expanded) {
            node = prev ? prev->next : block->first;
        } else {
            /* A `next` that was unlinked could not be reached. */
            node = next && next->parent ? next : NULL;
        }
    }
    return true;
}

static bool fold(Rewrite *rewrite)
{
    Scope scope = {0};
    return fold_block(rewrite, rewrite->function->body, &scope);
}

const Pass pass_fold = {.name = "fold", .run = fold};

/* Folding drives the inliner, so that a call in a branch that is never taken costs nothing. */
static bool inline_program(Function *root, Error *err)
{
    Inliner inliner;
    bool ok = inliner_init(&inliner, root, err);
    for (Function *function; ok && (function = inliner_next(&inliner));)
        ok = pass_run_on(&pass_fold, &(Rewrite){.function = function, .inliner = &inliner, .err = err});
    inliner_free(&inliner);
    return ok;
}

const Pass pass_inline = {.name = "inline", .run_on_program = inline_program};
