#include "batch/transform/varying.h"

#include "base/memory.h"
#include "ir/alias.h"
#include "ir/implications.h"
#include "ir/jumps.h"

/* Every rule has the form "if this differs between examples, so does that". The facts are:
 *   a variable varies, or a function's result does;
 *   a place (see alias.h) is written differently by different examples;
 *   a construct is parted: examples take different ways through an `if`, a loop or a function;
 *   a construct is partial: it, or something around it, is parted, so a write inside is not every example's. */
typedef struct {
    Aliases aliases;
    Implications facts;
    int *functions; /* By index in the call graph: its `parted` fact. `partial` is the next. */
    Arena scratch;

    const Function *function; /* The one being visited. */
    int start;                /* Where the facts of its variables begin, by id. */
    int constructs;           /* Where the facts of its constructs begin, by node id. */
    Jumps jumps;
} Analysis;

/* The function, or an `if` or loop in it. */
typedef struct Scope {
    const Node *node;
    int parted, partial;
    int depth;
    int escapes_to; /* The least depth of a target of the jumps inside. */
    struct Scope *outer;
} Scope;

enum { FACTS_PER_CONSTRUCT = 2 };

static void imply(Analysis *analysis, int premise, int conclusion)
{
    implications_add(&analysis->facts, premise, conclusion);
}

static int var_fact(const Analysis *analysis, const Var *var)
{
    return analysis->start + var->id;
}

static int place_fact(const Analysis *analysis, int slot, int kind)
{
    return analysis->aliases.slot_count + analysis->aliases.slots[slot].class_id * KIND_COUNT + kind;
}

static void imply_vars(Analysis *analysis, int premise, Var *const *vars, int count)
{
    for (int i = 0; i < count; i++)
        imply(analysis, premise, var_fact(analysis, vars[i]));
}

static void pass_values(Analysis *analysis, const Node *from, int start, Var *const *receivers)
{
    for (int i = 0; i < from->input_count; i++)
        imply(analysis, var_fact(analysis, from->inputs[i]), start + receivers[i]->id);
}

static void visit_operator(Analysis *analysis, const Node *node, const Scope *scope)
{
    int result = var_fact(analysis, node->outputs[0]);
    for (int i = 0; i < node->input_count; i++)
        imply(analysis, var_fact(analysis, node->inputs[i]), result);
    if (node->kind == NODE_OP && (node->op->flags & OP_VARIES)) analysis->facts.holds[result] = true;
    KindSet written = node_written_kinds(node);
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (!(written >> kind & 1)) continue;
        int place = place_fact(analysis, var_fact(analysis, node->inputs[0]), kind);
        imply(analysis, result, place);
        imply(analysis, scope->partial, place);
    }
}

static void visit_call(Analysis *analysis, const Node *node, const Scope *scope)
{
    int index = call_graph_index(&analysis->aliases.graph, node->callee);
    int start = analysis->aliases.starts[index];
    pass_values(analysis, node, start, node->callee->body->params);
    imply(analysis, start + node->callee->var_count, var_fact(analysis, node->outputs[0]));
    imply(analysis, scope->partial, analysis->functions[index] + 1);
    if (!node_is_mapped(node)) return;
    const bool *mapped = node->data;
    for (int i = 0; i < node->input_count; i++)
        analysis->facts.holds[start + node->callee->body->params[i]->id] |= mapped[i];
    analysis->facts.holds[var_fact(analysis, node->outputs[0])] = true;
}

static void visit_jump(Analysis *analysis, const Node *jump, Scope *scope)
{
    const Node *target = jump->target;
    const Scope *reached = scope;
    for (; reached->outer && reached->node != target; reached = reached->outer) {
        /* Examples that leave an inner loop at different turns bring different values. */
        bool crosses_loop = jump->kind == NODE_CONTINUE && reached->node && reached->node->kind == NODE_LOOP;
        if (crosses_loop) imply_vars(analysis, reached->parted, target->blocks[0]->params, jump->input_count);
    }
    scope->escapes_to = min_i64(scope->escapes_to, reached->depth);
    if (jump->kind == NODE_RETURN) {
        imply(analysis, var_fact(analysis, jump->inputs[0]), analysis->start + analysis->function->var_count);
    } else {
        pass_values(analysis, jump, analysis->start,
                    jump->kind == NODE_EXIT ? target->outputs : target->blocks[0]->params);
    }
}

static bool same_operand(const Var *a, const Var *b)
{
    return a == b ||
           (var_is_constant(a) && var_is_constant(b) && value_identical(a->node->constant, b->node->constant));
}

/* Also true of `i + 1` written twice, as a counter's is where a loop has a `continue`. */
static bool same_value(const Var *a, const Var *b)
{
    if (same_operand(a, b)) return true;
    if (a->type->kind != TYPE_INT || !node_is_op(a->node, ID_ADD) || !b->node || b->node->op != a->node->op)
        return false;
    return same_operand(a->node->inputs[0], b->node->inputs[0]) && same_operand(a->node->inputs[1], b->node->inputs[1]);
}

/* Where examples meet again, a value varies unless all the jumps that bring them there pass the same. */
static void merge_values(Analysis *analysis, const Scope *scope, NodeKind jump_kind, Var *const *receivers, int count)
{
    const Node *first = NULL;
    FOR_EACH_JUMP (jump, &analysis->jumps, scope->node) {
        if (jump->kind != jump_kind) continue;
        if (!first) first = jump;
        for (int i = 0; i < count; i++) {
            if (!same_value(first->inputs[i], jump->inputs[i])) imply_vars(analysis, scope->parted, receivers + i, 1);
        }
    }
}

/* A circuit takes each example as far as it can go, so if anything in the loop varies, even the counter does. */
static void visit_traceable(Analysis *analysis, const Node *loop, const Scope *scope)
{
    const Block *body = loop->blocks[0];
    for (int i = 0; i < body->param_count; i++)
        imply(analysis, var_fact(analysis, body->params[i]), scope->parted);
    FOR_EACH_NESTED (node, body) {
        for (int i = 0; i < node->input_count; i++)
            imply(analysis, var_fact(analysis, node->inputs[i]), scope->parted);
    }
    imply_vars(analysis, scope->parted, body->params, body->param_count);
}

static void visit_block(Analysis *analysis, const Block *block, Scope *scope);

static void visit_construct(Analysis *analysis, const Node *node, Scope *outer)
{
    int fact = analysis->constructs + node->id * FACTS_PER_CONSTRUCT;
    Scope scope = {node, fact, fact + 1, outer->depth + 1, outer->depth + 1, outer};
    imply(analysis, scope.parted, scope.partial);
    imply(analysis, outer->partial, scope.partial);
    for (int i = 0; i < node->block_count; i++)
        visit_block(analysis, node->blocks[i], &scope);
    if (node->kind == NODE_IF) {
        imply(analysis, var_fact(analysis, node->inputs[0]), scope.parted);
        merge_values(analysis, &scope, NODE_EXIT, node->outputs, node->output_count);
    } else {
        pass_values(analysis, node, analysis->start, node->blocks[0]->params);
        merge_values(analysis, &scope, NODE_CONTINUE, node->blocks[0]->params, node->input_count);
        imply_vars(analysis, scope.parted, node->outputs, node->output_count);
        if (node->is_traceable) visit_traceable(analysis, node, &scope);
    }
    if (scope.escapes_to == scope.depth) return;
    /* Those who jump out part from the rest of the enclosing loop or function. An `if` on the way is not parted. */
    outer->escapes_to = min_i64(outer->escapes_to, scope.escapes_to);
    const Scope *left = outer;
    while (left->node && left->node->kind == NODE_IF)
        left = left->outer;
    imply(analysis, scope.parted, left->parted);
}

static void visit_block(Analysis *analysis, const Block *block, Scope *scope)
{
    for (const Node *node = block->first; node; node = node->next) {
        if (node->kind == NODE_OP || node->kind == NODE_CAST) visit_operator(analysis, node, scope);
        if (node->kind == NODE_CALL) visit_call(analysis, node, scope);
        if (node->block_count > 0) visit_construct(analysis, node, scope);
        if (node->target || node->kind == NODE_RETURN) visit_jump(analysis, node, scope);
    }
}

static bool visit_function(Analysis *analysis, int index, Error *err)
{
    const Function *function = analysis->aliases.graph.functions[index];
    analysis->function = function;
    analysis->start = analysis->aliases.starts[index];
    analysis->constructs = analysis->functions[index] + FACTS_PER_CONSTRUCT;
    if (!jumps_find(&analysis->jumps, function, &analysis->scratch, err)) return false;
    Scope scope = {.parted = analysis->functions[index], .partial = analysis->functions[index] + 1};
    imply(analysis, scope.parted, analysis->start + function->var_count);
    /* An example that has returned from the root never meets the others again. */
    if (index > 0) imply(analysis, scope.parted, scope.partial);
    visit_block(analysis, function->body, &scope);
    return true;
}

static void add_place_rules(Analysis *analysis)
{
    for (int slot = 0; slot < analysis->aliases.slot_count; slot++) {
        const Alias *alias = &analysis->aliases.slots[slot];
        for (int kind = 0; kind < KIND_COUNT; kind++) {
            if ((alias->holds & alias->written) >> kind & 1) imply(analysis, place_fact(analysis, slot, kind), slot);
        }
    }
}

static void mark_vars(const bool *varies, Var *const *vars, int count)
{
    for (int i = 0; i < count; i++)
        vars[i]->varying = varies[vars[i]->id];
}

static void mark_function(const Analysis *analysis, int index)
{
    const Function *function = analysis->aliases.graph.functions[index];
    const bool *varies = analysis->facts.holds + analysis->aliases.starts[index];
    const bool *constructs = analysis->facts.holds + analysis->functions[index] + FACTS_PER_CONSTRUCT;
    mark_vars(varies, function->body->params, function->param_count);
    FOR_EACH_NESTED (node, function->body) {
        node->divergent = constructs[node->id * FACTS_PER_CONSTRUCT];
        mark_vars(varies, node->outputs, node->output_count);
        if (node->kind == NODE_LOOP) mark_vars(varies, node->blocks[0]->params, node->input_count);
    }
}

static bool allocate_facts(Analysis *analysis, Error *err)
{
    const CallGraph *graph = &analysis->aliases.graph;
    analysis->functions = arena_raw(&analysis->scratch, graph->count, sizeof *analysis->functions, err);
    if (!analysis->functions) return false;
    size_t count = (size_t)analysis->aliases.slot_count * (1 + KIND_COUNT);
    for (int i = 0; i < graph->count; i++) {
        analysis->functions[i] = (int)count;
        count += FACTS_PER_CONSTRUCT * ((size_t)graph->functions[i]->node_count + 1);
    }
    return implications_init(&analysis->facts, count, err);
}

static bool analyse(Analysis *analysis, const Function *root, Error *err)
{
    if (!aliases_find(&analysis->aliases, root, err) || !allocate_facts(analysis, err)) return false;
    for (int i = 0; i < root->param_count; i++)
        analysis->facts.holds[root->body->params[i]->id] = root->body->params[i]->varying;
    add_place_rules(analysis);
    for (int i = 0; i < analysis->aliases.graph.count; i++) {
        if (!visit_function(analysis, i, err)) return false;
    }
    return implications_solve(&analysis->facts, err);
}

bool mark_varying(Function *root, Error *err)
{
    Analysis analysis = {0};
    bool ok = analyse(&analysis, root, err);
    for (int i = 0; ok && i < analysis.aliases.graph.count; i++)
        mark_function(&analysis, i);
    aliases_free(&analysis.aliases);
    implications_free(&analysis.facts);
    arena_free(&analysis.scratch);
    return ok;
}
