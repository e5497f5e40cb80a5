/* Computes a repeated pure expression once, and gathers the constants at the start of the function. */
#include "ir/effects.h"
#include "ir/passes/pass.h"

/* A hash table of the nodes that have run on every way to the current one. */
typedef struct {
    Rewrite *rewrite;
    Node **buckets;
    size_t mask;
    Node **next; /* By node id: the next in its bucket. */
} Available;

static uint64_t mix(uint64_t hash, uint64_t item)
{
    hash = (hash ^ item) * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 32;
}

static uint64_t hash_constant(Value value)
{
    if (value.kind == VALUE_NONE) return 0;
    if (value.kind != VALUE_STRING) return mix(value.i, value.kind == VALUE_ENUM ? value.member : 0);
    uint64_t hash = 0;
    for (size_t i = 0; i < value.string->length; i++)
        hash = mix(hash, value.string->bytes[i]);
    return hash;
}

static Node **bucket_of(const Available *available, const Node *node)
{
    uint64_t hash = mix(0, node->kind == NODE_CONSTANT ? hash_constant(node->constant) : (uintptr_t)node->op);
    for (int i = 0; i < node->input_count; i++)
        hash = mix(hash, node->inputs[i]->id);
    return &available->buckets[hash & available->mask];
}

static bool same_expression(const Node *a, const Node *b)
{
    if (a->kind != b->kind || a->op != b->op || a->data != b->data || a->input_count != b->input_count) return false;
    if (a->kind == NODE_CONSTANT && !value_identical(a->constant, b->constant)) return false;
    for (int i = 0; i < a->input_count; i++) {
        if (a->inputs[i] != b->inputs[i]) return false;
    }
    return type_equal(a->outputs[0]->type, b->outputs[0]->type);
}

static bool reuse_or_add(Available *available, Node *node)
{
    Node **bucket = bucket_of(available, node);
    for (Node *earlier = *bucket; earlier; earlier = available->next[earlier->id]) {
        if (same_expression(earlier, node)) return rewrite_node_to_var(available->rewrite, node, earlier->outputs[0]);
    }
    available->next[node->id] = *bucket;
    *bucket = node;
    return true;
}

static bool merge_block(Available *available, Block *block)
{
    for (Node *node = block->first, *next; node; node = next) {
        next = node->next;
        rewrite_inputs(available->rewrite, node);
        for (int i = 0; i < node->block_count; i++) {
            if (!merge_block(available, node->blocks[i])) return false;
        }
        bool repeatable =
            node->kind == NODE_CONSTANT || node->kind == NODE_CAST || node_is_pure(node, available->rewrite->aliases);
        if (repeatable && !reuse_or_add(available, node)) return false;
    }
    /* In reverse order, each node that was added is first in its bucket. */
    for (const Node *node = block->last; node; node = node->prev) {
        Node **bucket = bucket_of(available, node);
        if (*bucket == node) *bucket = available->next[node->id];
    }
    return true;
}

static void gather_constants(Rewrite *rewrite)
{
    Block *body = rewrite->function->body;
    for (Node *node = body->first, *next; node; node = next) {
        next = node_walk(node, body);
        if (node->kind != NODE_CONSTANT || node == body->first) continue;
        node_move_before(body->first, node);
        rewrite->changed = true;
    }
}

static bool merge_common(Rewrite *rewrite)
{
    size_t size = 1;
    while (size < (size_t)rewrite->function->node_count)
        size *= 2;
    Available available = {.rewrite = rewrite, .mask = size - 1, .next = NODE_TABLE(rewrite, Node *)};
    available.buckets = arena_alloc(&rewrite->scratch, size, sizeof *available.buckets, rewrite->err);
    if (!available.next || !available.buckets) return false;
    gather_constants(rewrite);
    return merge_block(&available, rewrite->function->body);
}

const Pass pass_common = {.name = "common", .run = merge_common, .needs_aliases = true};
