/* Carries facts through blocks, branches and loops. */
#include <string.h>

#include "base/memory.h"
#include "ir/analysis/analyzer.h"

/* Past the first limit on work, loops are no longer taken turn by turn. Past the second, the analysis gives up. */
enum { MAX_TURNS = 130, WORK_FOR_TURNS = 100000, WORK_PER_NODE = 16, LIMITS_APART = 4, FEW_VALUES = 8 };

/* What the jumps of one kind have passed to a construct. */
typedef struct {
    Fact *facts;
    bool is_reached;
} Arrival;

/* An `if` or a loop that is being visited. */
typedef struct Frame {
    const Node *node;
    Arrival exit, next_turn;
    bool is_bypassed; /* A jump has left it for a construct further out. */
    struct Frame *outer;
} Frame;

static void visit_block(Analyzer *analyzer, const Block *block, Frame *frame);

/* Zeroed. Most lists of facts are short enough for the stack. */
static Fact *new_facts(Analyzer *analyzer, Fact few[FEW_VALUES], int count)
{
    if (count <= FEW_VALUES) return memset(few, 0, count * sizeof *few);
    Fact *facts = mem_zeroed(count, sizeof *facts, analyzer->err);
    if (!facts) analyzer_run_out(analyzer);
    return facts;
}

static void free_facts(Fact *facts, const Fact *few)
{
    if (facts != few) mem_free(facts);
}

static void bind(Analyzer *analyzer, const Var *var, Fact fact)
{
    const Alias *alias = &analyzer->aliases[var->id];
    if ((alias->holds & 1u << KIND_TENSOR) && analyzer->may_reshape[alias->class_id]) {
        fact_escape(analyzer, fact);
        fact = fact_any();
    }
    analyzer->facts[var->id] = fact;
    fact_widen(analyzer, &analyzer->findings->facts[var->id], fact.kind == FACT_CONTAINER ? fact_any() : fact);
}

static Fact infer_primitive(Analyzer *analyzer, const Node *node, const Fact *args, bool *cannot_fail)
{
    if (!node->op->infer) {
        /* The tape may keep a list, and hand it to a derivative. */
        for (int i = 0; i < node->input_count; i++) {
            if (node->op->flags & OP_AUTOGRAD) fact_escape(analyzer, args[i]);
        }
        return fact_any();
    }
    const Type *types[FEW_VALUES];
    for (int i = 0; i < node->input_count && i < FEW_VALUES; i++)
        types[i] = node->inputs[i]->type;
    Inference inference = {node->op, args, types, node->input_count, analyzer->arena, .err = analyzer->err};
    Fact result = node->op->infer(&inference);
    if (inference.ran_out) analyzer_run_out(analyzer);
    if (result.kind == FACT_CONTAINER) container_adopt(analyzer, result.container, node->outputs[0]);
    *cannot_fail = inference.cannot_fail;
    return result;
}

static Fact visit_operator(Analyzer *analyzer, const Node *node)
{
    Fact few[FEW_VALUES], *args = new_facts(analyzer, few, node->input_count);
    if (!args) return fact_any();
    for (int i = 0; i < node->input_count; i++)
        args[i] = analyzer->facts[node->inputs[i]->id];
    bool cannot_fail = false;
    Fact result = (node->op->builtin ? analyze_builtin : infer_primitive)(analyzer, node, args, &cannot_fail);
    analyzer->may_fail[node->id] |= !cannot_fail;
    analyzer->findings->cannot_fail[node->id] = !analyzer->may_fail[node->id];
    free_facts(args, few);
    return result;
}

static bool may_be_none(const Type *type)
{
    for (int i = 0; type->kind == TYPE_UNION && i < type->count; i++) {
        if (may_be_none(type->items[i])) return true;
    }
    return type->kind == TYPE_NONE || type->kind == TYPE_ANY || type->kind == TYPE_VARIABLE;
}

/* A cast stands behind a test, which the analysis may have been unable to decide. */
static Fact visit_cast(Analyzer *analyzer, const Node *node)
{
    Fact fact = analyzer->facts[node->inputs[0]->id];
    const Type *type = node->outputs[0]->type;
    if (may_be_none(type)) return fact;
    fact.may_be_none = false;
    const Type *from = node->inputs[0]->type;
    bool is_optional = from->kind == TYPE_UNION && from->count == 2 && may_be_none(from);
    if (fact_is_none(fact)) return fact_any();
    if (is_optional || (fact.kind == FACT_TENSOR && type->kind == TYPE_TENSOR)) return fact;
    bool wants_number = type_is_plain_number(type) || type->kind == TYPE_DTYPE;
    if ((fact.kind == FACT_CONSTANT || fact.kind == FACT_NUMBER) && is_number(fact.constant) && wants_number)
        return fact;
    if (fact.kind == FACT_CONTAINER && from->kind == type->kind) return fact;
    fact_escape(analyzer, fact);
    return fact_any();
}

static Fact visit_value(Analyzer *analyzer, const Node *node)
{
    if (node->kind == NODE_OP) return visit_operator(analyzer, node);
    if (node->kind == NODE_CAST) return visit_cast(analyzer, node);
    if (node->kind == NODE_CONSTANT)
        return node->constant.kind == VALUE_DEVICE ? fact_any() : fact_constant(node->constant);
    for (int i = 0; i < node->input_count; i++)
        fact_escape(analyzer, analyzer->facts[node->inputs[i]->id]);
    return fact_any();
}

static void visit_jump(Analyzer *analyzer, const Node *jump, Frame *frame)
{
    for (; frame && frame->node != jump->target; frame = frame->outer)
        frame->is_bypassed = true;
    if (!frame) return;
    Arrival *arrival = jump->kind == NODE_EXIT ? &frame->exit : &frame->next_turn;
    arrival->is_reached = true;
    for (int i = 0; i < jump->input_count; i++)
        fact_widen(analyzer, &arrival->facts[i], analyzer->facts[jump->inputs[i]->id]);
}

static void lose_certainty(Analyzer *analyzer)
{
    analyzer->certain_since = ++analyzer->clock;
}

static void visit_arms(Analyzer *analyzer, Frame *frame)
{
    Fact condition = analyzer->facts[frame->node->inputs[0]->id];
    bool is_decided = condition.kind == FACT_CONSTANT && condition.constant.kind == VALUE_BOOL;
    for (int arm = 0; arm < 2; arm++) {
        if (is_decided && arm == condition.constant.i) continue;
        if (!is_decided) lose_certainty(analyzer);
        visit_block(analyzer, frame->node->blocks[arm], frame);
    }
}

static void take_turn(Analyzer *analyzer, Frame *frame, const Fact *params)
{
    const Block *body = frame->node->blocks[0];
    frame->next_turn.is_reached = false;
    for (int i = 0; i < body->param_count; i++) {
        bind(analyzer, body->params[i], params[i]);
        frame->next_turn.facts[i] = (Fact){.kind = FACT_UNREACHED};
    }
    visit_block(analyzer, body, frame);
}

/* Takes turns that stand for any later one, until another would show nothing new. */
static void take_turns_until_stable(Analyzer *analyzer, Frame *frame, Fact *params)
{
    for (bool changed = true; changed && !analyzer->has_stopped;) {
        int64_t oldest = analyzer->oldest_widened;
        analyzer->oldest_widened = INT64_MAX;
        lose_certainty(analyzer);
        int64_t start = analyzer->clock;
        take_turn(analyzer, frame, params);
        changed = false;
        for (int i = 0; frame->next_turn.is_reached && i < frame->node->input_count; i++)
            changed |= fact_widen(analyzer, &params[i], frame->next_turn.facts[i]);
        changed |= analyzer->oldest_widened < start;
        analyzer->oldest_widened = min_i64(analyzer->oldest_widened, oldest);
    }
}

static void visit_turns(Analyzer *analyzer, Frame *frame)
{
    const Node *loop = frame->node;
    Fact few[FEW_VALUES], *params = new_facts(analyzer, few, 2 * loop->input_count);
    if (!params) return;
    frame->next_turn.facts = params + loop->input_count;
    for (int i = 0; i < loop->input_count; i++)
        params[i] = analyzer->facts[loop->inputs[i]->id];
    int64_t certain_since = analyzer->certain_since;
    for (int turn = 0; !analyzer->has_stopped; turn++) {
        analyzer->certain_since = certain_since;
        take_turn(analyzer, frame, params);
        if (!frame->next_turn.is_reached) break;
        bool is_exact = !frame->exit.is_reached && !frame->is_bypassed && turn < MAX_TURNS &&
                        analyzer->work < analyzer->work_limit / LIMITS_APART;
        for (int i = 0; i < loop->input_count; i++)
            params[i] = frame->next_turn.facts[i];
        if (is_exact) continue;
        take_turns_until_stable(analyzer, frame, params);
        break;
    }
    free_facts(params, few);
}

/* Returns whether anything comes after it. */
static bool visit_construct(Analyzer *analyzer, const Node *node, Frame *outer)
{
    Fact few[FEW_VALUES];
    Frame frame = {node, .exit = {.facts = new_facts(analyzer, few, node->output_count)}, .outer = outer};
    if (!frame.exit.facts) return false;
    int64_t certain_since = analyzer->certain_since;
    (node->kind == NODE_IF ? visit_arms : visit_turns)(analyzer, &frame);
    analyzer->certain_since = certain_since;
    if (frame.is_bypassed) lose_certainty(analyzer);
    for (int i = 0; frame.exit.is_reached && i < node->output_count; i++)
        bind(analyzer, node->outputs[i], frame.exit.facts[i]);
    free_facts(frame.exit.facts, few);
    return frame.exit.is_reached;
}

static void visit_block(Analyzer *analyzer, const Block *block, Frame *frame)
{
    for (const Node *node = block->first; node; node = node->next) {
        analyzer->has_stopped |= ++analyzer->work > analyzer->work_limit;
        if (analyzer->has_stopped) return;
        if (node_is_terminator(node)) {
            if (node->target) visit_jump(analyzer, node, frame);
        } else if (node->block_count > 0) {
            if (!visit_construct(analyzer, node, frame)) return;
        } else {
            Fact result = visit_value(analyzer, node);
            if (result.kind == FACT_UNREACHED) return;
            bind(analyzer, node->outputs[0], result);
        }
    }
}

bool analyze(const Function *function, const Fact *params, const Alias *aliases, const bool *may_reshape, Arena *arena,
             Findings *findings, Error *err)
{
    Analyzer analyzer = {aliases, may_reshape, arena, .findings = findings, .oldest_widened = INT64_MAX, .err = err};
    analyzer.work_limit = LIMITS_APART * (WORK_FOR_TURNS + (int64_t)WORK_PER_NODE * function->node_count);
    analyzer.facts = arena_alloc(arena, function->var_count, sizeof(Fact), err);
    analyzer.may_fail = arena_alloc(arena, function->node_count, sizeof(bool), err);
    findings->facts = arena_alloc(arena, function->var_count, sizeof(Fact), err);
    findings->cannot_fail = arena_alloc(arena, function->node_count, sizeof(bool), err);
    if (!analyzer.facts || !analyzer.may_fail || !findings->facts || !findings->cannot_fail) return false;
    for (int i = 0; i < function->param_count; i++) {
        const Var *param = function->body->params[i];
        bind(&analyzer, param, params && !containers_may_change(&aliases[param->id]) ? params[i] : fact_any());
    }
    visit_block(&analyzer, function->body, NULL);
    findings->is_complete = !analyzer.has_stopped;
    return !analyzer.ran_out;
}
