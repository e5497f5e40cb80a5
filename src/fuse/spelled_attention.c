/* Finds attention that is spelled out: a product, any element-wise steps on its scores, a softmax and another product.
 * As one operator it works on a few rows of scores at a time, with the same bits.
 * Each earlier part leaves a stand-in, so only the last product can fail there. */
#include "fuse/joining.h"

enum { MAX_CHAINS = 8, SOFTMAX_DIM = 1, SOFTMAX_IS_LOG = 2 };

typedef struct {
    Node *scoring, *softmax, *mixing;
    Node *chains[MAX_CHAINS]; /* The last to run comes first. */
    int chain_count;
    int visits_left;
} Match;

/* `masked_fill` makes its result contiguous, which a softmax cannot tell. */
static Node *source_of(const Joiner *joiner, const Match *match, const Node *user, const Var *operand)
{
    Node *source = private_source(joiner, user, operand, match->mixing);
    if (!node_is_op(source, ID_CONTIGUOUS) || joiner->measures[operand->id] > 0) return source;
    return private_source(joiner, source, source->inputs[0], match->mixing);
}

/* Follows `source` back through chains, to the first product that it finds. */
static bool find_scoring(const Joiner *joiner, Match *match, Node *source)
{
    if (node_is_op(source, ID_MATMUL)) {
        match->scoring = source;
        return true;
    }
    if (!node_is_chain(source) || match->chain_count == MAX_CHAINS || --match->visits_left < 0) return false;
    match->chains[match->chain_count++] = source;
    for (int i = 0; i < source->input_count; i++) {
        if (find_scoring(joiner, match, source_of(joiner, match, source, source->inputs[i]))) return true;
    }
    match->chain_count--;
    return false;
}

static bool find_match(const Joiner *joiner, Node *mixing, Match *match)
{
    *match = (Match){.mixing = mixing, .visits_left = 4 * MAX_CHAINS};
    if (!node_is_op(mixing, ID_MATMUL) || mixing->inputs[0] == mixing->inputs[1]) return false;
    Node *softmax = match->softmax = private_source(joiner, mixing, mixing->inputs[0], mixing);
    if (!node_is_op(softmax, ID_SOFTMAX) || !var_is_constant(softmax->inputs[SOFTMAX_IS_LOG]) ||
        softmax->inputs[SOFTMAX_IS_LOG]->node->constant.i)
        return false;
    return find_scoring(joiner, match, source_of(joiner, match, softmax, softmax->inputs[0])) &&
           match->scoring->outputs[0]->varying == mixing->outputs[0]->varying;
}

/* The operand through which a part gets the result of the part before. */
static Var *linking_operand(const Node *part, const Node *before)
{
    for (int i = 0; i < part->input_count; i++) {
        const Node *source = part->inputs[i]->node;
        if (node_is_op(source, ID_CONTIGUOUS) && source->inputs[0]->node == before) return part->inputs[i];
    }
    return before->outputs[0];
}

/* A stand-in must not be made contiguous, which would store all of its elements. */
static bool leave_stand_in(Rewrite *rewrite, Node *part, const Node *before)
{
    Var *link = linking_operand(part, before);
    if (link != before->outputs[0]) node_unlink(link->node);
    for (int i = 0; i < part->input_count; i++) {
        if (part->inputs[i] == link) part->inputs[i] = before->outputs[0];
    }
    return make_stand_in(rewrite, part);
}

/* Appends a chain to `whole`, whose result so far is that chain's first argument. False if it does not fit. */
static bool append_chain(Fused *whole, const Fused *chain)
{
    int before = whole->count, so_far = before > 0 ? FUSED_MAX_ARGS + before - 1 : 0;
    if (before + chain->count > FUSED_MAX_STEPS) return false;
    for (int s = 0; s < chain->count; s++) {
        FusedStep *step = &whole->steps[whole->count++];
        *step = chain->steps[s];
        for (int i = 0; i < pointwise_arity(step->op); i++) {
            if (step->inputs[i] >= FUSED_MAX_ARGS) {
                step->inputs[i] += before;
            } else if (step->inputs[i] == 0) {
                step->inputs[i] = so_far;
            }
        }
    }
    return true;
}

static const Node *part_before(const Match *match, int chain)
{
    return chain + 1 < match->chain_count ? match->chains[chain + 1] : match->scoring;
}

static bool join(Rewrite *rewrite, const Match *match)
{
    Fused *whole = arena_alloc(rewrite->function->arena, 1, sizeof *whole, rewrite->err);
    if (!whole) return false;
    Var *args[FUSED_MAX_ARGS];
    int count = 1;
    for (int c = match->chain_count - 1; c >= 0; c--) {
        if (count + match->chains[c]->input_count > FUSED_MAX_ARGS) return true;
        args[0] = linking_operand(match->chains[c], part_before(match, c));
        const Fused *chain = chain_of(rewrite, match->chains[c], args, &count);
        if (!chain) return false;
        if (count - 1 > EPILOGUE_MAX_OPERANDS || !append_chain(whole, chain)) return true;
    }
    Node *mixing = match->mixing;
    Var *own[] = {match->scoring->inputs[0], match->scoring->inputs[1], mixing->inputs[1],
                  match->softmax->inputs[SOFTMAX_DIM]};
    whole->first_arg = sizeof own / sizeof *own;
    mixing->op = op_find(ID_SPELLED_ATTENTION);
    mixing->data = whole;
    mixing->input_count = 0;
    for (int c = -1; c < match->chain_count; c++) {
        if (!leave_stand_in(rewrite, c < 0 ? match->softmax : match->chains[c], part_before(match, c))) return false;
    }
    if (!make_stand_in(rewrite, match->scoring)) return false;
    return append_inputs(rewrite, mixing, own, whole->first_arg) && append_inputs(rewrite, mixing, args + 1, count - 1);
}

static bool join_attention(Rewrite *rewrite)
{
    if (!may_join_operators(rewrite->function)) return true;
    Joiner joiner;
    if (!joiner_init(&joiner, rewrite)) return false;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        Match match;
        if (find_match(&joiner, node, &match) && !join(rewrite, &match)) return false;
    }
    return true;
}

const Pass pass_spelled_attention = {.name = "spelled_attention", .run = join_attention};
