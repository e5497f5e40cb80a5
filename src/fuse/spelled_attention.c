/* Finds attention that is spelled out: a product, any element-wise steps on its scores, a softmax and another product.
 * As one operator it works on a few rows of scores at a time, with the same bits.
 * Masks and scales are often computed in between, by code that may fail. So each earlier part stays where it was, but
 * only to meet its errors and to give its sizes. */
#include "fuse/joining.h"

enum { MAX_CHAINS = 8, SOFTMAX_DIM = 1, SOFTMAX_IS_LOG = 2 };

typedef struct {
    Rewrite *rewrite;
    int *uses;       /* By variable id, leaving out those that only ask for sizes or a dtype. */
    int *last_write; /* By node id: how many writes to tensors come before it. */
} Search;

typedef struct {
    Node *scoring, *softmax, *mixing;
    Node *chains[MAX_CHAINS]; /* The last to run comes first. */
    int chain_count;
} Match;

static bool only_measures(const Node *node)
{
    if (node->kind != NODE_OP || !node->op->infer || (node->op->flags & OP_SHOWS_LAYOUT)) return false;
    return !type_holds(node->outputs[0]->type, TYPE_TENSOR);
}

/* The node that makes an operand for `user` alone, with no write from there to the last product. */
static Node *private_source(const Search *search, const Match *match, const Node *user, const Var *operand)
{
    Node *source = operand->node;
    int uses = 0;
    for (int i = 0; i < user->input_count; i++)
        uses += user->inputs[i] == operand;
    if (!source || source->parent != match->mixing->parent || search->uses[operand->id] != uses) return NULL;
    return search->last_write[source->id] == search->last_write[match->mixing->id] ? source : NULL;
}

/* An integer division fails on its data, which a part that only plans would not notice. */
static bool has_division(const Node *chain)
{
    if (!node_is_op(chain, ID_FUSED)) return pointwise_rule_of(chain->op->variant) == RULE_DIVISION;
    const Fused *fused = chain->data;
    for (int s = 0; s < fused->count; s++) {
        if (pointwise_rule_of(fused->steps[s].op) == RULE_DIVISION) return true;
    }
    return false;
}

/* Follows `source` back through chains. Of two products, the earlier is taken for the scores. */
static bool find_scoring(const Search *search, Match *match, Node *source, int *steps_left)
{
    if (node_is_op(source, ID_MATMUL)) {
        match->scoring = source;
        return true;
    }
    if (!node_is_chain(source) || has_division(source) || match->chain_count == MAX_CHAINS || --*steps_left < 0)
        return false;
    match->chains[match->chain_count++] = source;
    for (int i = 0; i < source->input_count; i++) {
        if (find_scoring(search, match, private_source(search, match, source, source->inputs[i]), steps_left))
            return true;
    }
    match->chain_count--;
    return false;
}

static bool find_match(const Search *search, Node *mixing, Match *match)
{
    *match = (Match){.mixing = mixing};
    if (!node_is_op(mixing, ID_MATMUL) || mixing->inputs[0] == mixing->inputs[1]) return false;
    Node *softmax = match->softmax = private_source(search, match, mixing, mixing->inputs[0]);
    if (!node_is_op(softmax, ID_SOFTMAX) || !var_is_constant(softmax->inputs[SOFTMAX_IS_LOG]) ||
        softmax->inputs[SOFTMAX_IS_LOG]->node->constant.i)
        return false;
    int steps_left = 4 * MAX_CHAINS;
    return find_scoring(search, match, private_source(search, match, softmax, softmax->inputs[0]), &steps_left) &&
           match->scoring->outputs[0]->varying == mixing->outputs[0]->varying;
}

/* Appends a chain to `whole`, whose result so far is that chain's operand `scores`. False if it does not fit. */
static bool append_chain(Fused *whole, const Fused *chain, int scores)
{
    int before = whole->count, so_far = before > 0 ? FUSED_MAX_ARGS + before - 1 : 0;
    if (before + chain->count > FUSED_MAX_STEPS) return false;
    for (int s = 0; s < chain->count; s++) {
        FusedStep *step = &whole->steps[whole->count++];
        *step = chain->steps[s];
        for (int i = 0; i < pointwise_arity(step->op); i++) {
            if (step->inputs[i] >= FUSED_MAX_ARGS) {
                step->inputs[i] += before;
            } else if (step->inputs[i] == scores) {
                step->inputs[i] = so_far;
            }
        }
    }
    return true;
}

static bool keep_only_sizes(Rewrite *rewrite, Node *chain)
{
    Var *args[FUSED_MAX_ARGS];
    int count = 0;
    chain->data = chain_of(rewrite, chain, args, &count);
    chain->op = op_find(ID_FUSED_SIZES);
    chain->input_count = 0;
    return chain->data && append_inputs(rewrite, chain, args, count);
}

static bool join(Rewrite *rewrite, const Match *match)
{
    Fused *whole = arena_alloc(rewrite->function->arena, 1, sizeof *whole, rewrite->err);
    if (!whole) return false;
    Var *args[1 + EPILOGUE_MAX_OPERANDS + FUSED_MAX_ARGS] = {match->scoring->outputs[0]};
    int count = 1;
    for (int c = match->chain_count - 1; c >= 0; c--) {
        if (count + match->chains[c]->input_count > FUSED_MAX_ARGS) return true;
        const Fused *chain = chain_of(rewrite, match->chains[c], args, &count);
        if (!chain) return false;
        if (count - 1 > EPILOGUE_MAX_OPERANDS || !append_chain(whole, chain, 0)) return true;
        args[0] = match->chains[c]->outputs[0];
    }
    Node *mixing = match->mixing;
    Var *own[] = {match->scoring->inputs[0], match->scoring->inputs[1], mixing->inputs[1],
                  match->softmax->inputs[SOFTMAX_DIM]};
    whole->first_arg = sizeof own / sizeof *own;
    mixing->op = op_find(ID_SPELLED_ATTENTION);
    mixing->data = whole;
    mixing->input_count = 0;
    match->scoring->op = op_find(ID_MATMUL_SIZES);
    match->softmax->op = op_find(ID_SOFTMAX_SIZES);
    for (int c = 0; c < match->chain_count; c++) {
        if (!keep_only_sizes(rewrite, match->chains[c])) return false;
    }
    return append_inputs(rewrite, mixing, own, whole->first_arg) && append_inputs(rewrite, mixing, args + 1, count - 1);
}

static bool join_attention(Rewrite *rewrite)
{
    if (!may_join_operators(rewrite->function)) return true;
    Search search = {rewrite, VAR_TABLE(rewrite, int), NODE_TABLE(rewrite, int)};
    if (!search.uses || !search.last_write) return false;
    int writes = 0;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        writes += node->kind == NODE_CALL || (node_written_kinds(node) & 1u << KIND_TENSOR);
        search.last_write[node->id] = writes;
        for (int i = 0; i < node->input_count; i++)
            search.uses[node->inputs[i]->id] += !only_measures(node);
    }
    FOR_EACH_NESTED (node, rewrite->function->body) {
        Match match;
        if (find_match(&search, node, &match) && !join(rewrite, &match)) return false;
    }
    return true;
}

const Pass pass_spelled_attention = {.name = "spelled_attention", .run = join_attention};
