/* A backward walk, with the set of strings that a later node on the same path uses. */
#include "interp/final_uses.h"

#include <string.h>

enum { WORD_BITS = 64 };

/* An `if` or loop around the block being walked. */
typedef struct Scope {
    const Node *node;
    uint64_t *after, *within; /* What is live after it, and in that block. */
    struct Scope *outer, *inner;
} Scope;

typedef struct {
    Arena *arena;
    const Life *lives;
    int *numbers; /* By variable: one more than its bit, or 0 if it is no string. */
    size_t words;
    FinalUses *uses;
} Walk;

static bool note_inputs(Walk *walk, const Node *node, uint64_t *live, int loops, Error *err)
{
    for (int i = node->input_count; i-- > 0;) {
        const Life *life = &walk->lives[walk->lives[node->inputs[i]->id].source->id];
        int number = walk->numbers[life->source->id] - 1;
        if (number < 0) continue;
        uint64_t *word = &live[number / WORD_BITS], bit = (uint64_t)1 << number % WORD_BITS;
        bool is_final = !(*word & bit) && loops == life->loops; /* Else a later turn comes back to it. */
        *word |= bit;
        if (!is_final) continue;
        bool **flags = &walk->uses->by_node[node->id];
        if (!*flags) *flags = arena_alloc(walk->arena, node->input_count, sizeof **flags, err);
        if (!*flags) return false;
        (*flags)[i] = true;
    }
    return true;
}

/* Siblings take turns with one scope. */
static Scope *inner_scope(Walk *walk, Scope *outer, Error *err)
{
    if (outer->inner) return outer->inner;
    Scope *scope = arena_alloc(walk->arena, 1, sizeof *scope, err);
    uint64_t *sets = arena_raw(walk->arena, 2 * walk->words, sizeof *sets, err);
    if (!scope || !sets) return NULL;
    *scope = (Scope){.after = sets, .within = sets + walk->words, .outer = outer};
    return outer->inner = scope;
}

/* Leaves what is live at the block's start in `scope->within`. A next turn adds nothing: its strings are new, or are
 * never final within the loop and are found by the walk through this turn. */
static bool walk_block(Walk *walk, const Block *block, Scope *scope, int loops, Error *err)
{
    size_t bytes = walk->words * sizeof(uint64_t);
    uint64_t *live = scope->within;
    memset(live, 0, bytes);
    for (const Scope *left = scope; left && block->last->kind == NODE_EXIT; left = left->outer) {
        if (left->node == block->last->target) memcpy(live, left->after, bytes);
    }
    for (const Node *node = block->last; node; node = node->prev) {
        if (node->block_count > 0) {
            Scope *inner = inner_scope(walk, scope, err);
            if (!inner) return false;
            inner->node = node;
            memcpy(inner->after, live, bytes);
            for (int i = 0; i < node->block_count; i++) {
                if (!walk_block(walk, node->blocks[i], inner, loops + (node->kind == NODE_LOOP), err)) return false;
                for (size_t word = 0; word < walk->words; word++)
                    live[word] |= inner->within[word];
            }
        }
        if (node->kind != NODE_CAST && !note_inputs(walk, node, live, loops, err)) return false;
    }
    return true;
}

static bool may_be_string(const Type *type)
{
    if (type->kind != TYPE_UNION) return type->kind == TYPE_STR;
    return type->count == 2 && type_holds(type, TYPE_NONE) &&
           (type->items[0]->kind == TYPE_STR || type->items[1]->kind == TYPE_STR);
}

bool final_uses_find(Arena *arena, const Function *function, const Liveness *liveness, FinalUses *uses, Error *err)
{
    *uses = (FinalUses){0};
    Walk walk = {arena, liveness->lives, arena_alloc(arena, function->var_count, sizeof(int), err), .uses = uses};
    if (!walk.numbers) return false;
    int count = 0;
    for (int id = 0; id < function->var_count; id++) {
        const Life *life = &liveness->lives[id];
        if (life->used && !var_is_constant(life->source) && may_be_string(life->source->type))
            walk.numbers[id] = ++count;
    }
    if (count == 0) return true;
    walk.words = (count + WORD_BITS - 1) / WORD_BITS;
    uses->by_node = arena_alloc(arena, function->node_count, sizeof *uses->by_node, err);
    Scope root = {0}, *body = uses->by_node ? inner_scope(&walk, &root, err) : NULL;
    return body && walk_block(&walk, function->body, body, 0, err);
}
