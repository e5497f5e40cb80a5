/* A top-level node goes to setup unless something makes it stay. Single operators inside those that stay may follow. */
#include "batch/transform/hoist.h"
#include "ir/alias.h"
#include "ir/effects.h"
#include "ir/implications.h"
#include "ir/jumps.h"

/* The facts about each top-level node. After them come the places (see alias.h) that are dirty: the body writes
 * them, or must see them as they were before some write. */
enum {
    FACT_STAYS,
    FACT_GUARDED,  /* An earlier node stays, and may return or raise. */
    FACT_SHUT_OFF, /* An earlier node returns on a shared condition, so perhaps no example ever comes here. */
    FACTS_PER_NODE
};

typedef struct {
    const Function *root;
    Aliases aliases;
    Implications facts;
    Jumps jumps;
    const Node **definers; /* By variable id: the top-level node that defines it; NULL for a parameter or constant. */
    int *writes_left;      /* By place: how many writes come after the node being looked at. */
    bool *chosen;
    Arena scratch;
} Choice;

static int node_fact(const Node *node, int fact)
{
    return node->id * FACTS_PER_NODE + fact;
}

static int place_of(const Choice *choice, const Var *var, int kind)
{
    return choice->aliases.slots[var->id].class_id * KIND_COUNT + kind;
}

static int dirty_fact(const Choice *choice, int place)
{
    return choice->root->node_count * FACTS_PER_NODE + place;
}

/* Whether the variable holds something of this kind that is written anywhere. */
static bool sees_writes(const Choice *choice, const Var *var, int kind)
{
    const Alias *alias = &choice->aliases.slots[var->id];
    return (alias->holds & alias->written) >> kind & 1;
}

static void count_writes(Choice *choice, const Node *node, int change)
{
    KindSet written = node_written_kinds(node);
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (written >> kind & 1) choice->writes_left[place_of(choice, node->inputs[0], kind)] += change;
    }
}

/* Writes in other functions stay, as calls do. */
static void note_callee_writes(Choice *choice)
{
    for (int f = 1; f < choice->aliases.graph.count; f++) {
        const Function *function = choice->aliases.graph.functions[f];
        const Alias *aliases = aliases_of(&choice->aliases, function);
        FOR_EACH_NESTED (node, function->body) {
            KindSet written = node_written_kinds(node);
            for (int kind = 0; kind < KIND_COUNT; kind++) {
                if (!(written >> kind & 1)) continue;
                int place = aliases[node->inputs[0]->id].class_id * KIND_COUNT + kind;
                choice->facts.holds[dirty_fact(choice, place)] = true;
            }
        }
    }
}

/* Setup must leave the arguments as they are, since the body is given them too. */
static bool may_write_argument(const Choice *choice, const Node *node)
{
    KindSet written = node_written_kinds(node);
    if (!written) return false;
    const Node *maker = node->inputs[0]->node;
    bool is_new = node_is_op(maker, ID_LIST) || node_is_op(maker, ID_DICT) || node_is_op(maker, ID_OBJECT);
    return !is_new && (choice->aliases.slots[node->inputs[0]->id].arguments & written);
}

static bool must_stay(const Choice *choice, const Node *node)
{
    if (node->kind == NODE_CALL || node->kind == NODE_RETURN) return true;
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i]->varying) return true;
    }
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i]->varying) return true;
    }
    return may_write_argument(choice, node);
}

static bool is_stepped(const Choice *choice, const Node *loop, int index)
{
    FOR_EACH_JUMP (jump, &choice->jumps, loop) {
        if (jump->kind != NODE_CONTINUE) continue;
        const Node *step = jump->inputs[index]->node;
        if (!node_is_op(step, ID_ADD) || step->inputs[0] != loop->blocks[0]->params[index]) return false;
        if (!var_is_constant(step->inputs[1]) || value_number(step->inputs[1]->node->constant) < 1) return false;
    }
    return true;
}

/* Whether the loop opens by comparing a rising counter with a limit, as a `for` does. */
static bool is_counted(const Choice *choice, const Node *loop)
{
    const Node *test = loop->blocks[0]->first;
    while (test->next && test->block_count == 0)
        test = test->next;
    if (test->kind != NODE_IF || !node_is_op(test->inputs[0]->node, ID_LT)) return false;
    const Node *leave = test->blocks[1]->last;
    if (leave->kind != NODE_EXIT || leave->target != loop) return false;
    for (int i = 0; i < loop->input_count; i++) {
        if (loop->blocks[0]->params[i] == test->inputs[0]->node->inputs[0]) return is_stepped(choice, loop, i);
    }
    return false;
}

/* An earlier test may be all that makes a cast true, or a loop end. */
static bool needs_its_guards(const Choice *choice, const Node *node)
{
    return node->kind == NODE_CAST || (jumps_repeat(&choice->jumps, node) && !is_counted(choice, node));
}

static void touch_vars(Choice *choice, const Node *top, Var *const *vars, int count)
{
    int stays = node_fact(top, FACT_STAYS);
    for (int i = 0; i < count; i++) {
        for (int kind = 0; kind < KIND_COUNT; kind++) {
            if (!sees_writes(choice, vars[i], kind)) continue;
            int place = place_of(choice, vars[i], kind);
            implications_add(&choice->facts, dirty_fact(choice, place), stays);
            if (choice->writes_left[place] > 0) implications_add(&choice->facts, stays, dirty_fact(choice, place));
        }
    }
}

static void add_guard_rules(Choice *choice, const Node *top, const Node *node)
{
    Implications *facts = &choice->facts;
    int stays = node_fact(top, FACT_STAYS);
    if (needs_its_guards(choice, node)) implications_add(facts, node_fact(top, FACT_GUARDED), stays);
    if (!top->next || (node->kind != NODE_RETURN && node->kind != NODE_UNREACHABLE)) return;
    implications_add(facts, stays, node_fact(top->next, FACT_GUARDED));
    if (node->kind == NODE_RETURN && !top->divergent) facts->holds[node_fact(top->next, FACT_SHUT_OFF)] = true;
}

/* `node` is `top`, or is nested in it. A write counts as still to come while its own node is looked at. */
static void add_rules(Choice *choice, const Node *top, const Node *node)
{
    int stays = node_fact(top, FACT_STAYS);
    choice->facts.holds[stays] |= must_stay(choice, node);
    for (int i = 0; i < node->input_count; i++) {
        const Node *definer = choice->definers[node->inputs[i]->id];
        if (definer && definer != top) implications_add(&choice->facts, node_fact(definer, FACT_STAYS), stays);
    }
    for (int i = 0; node->kind != NODE_CONSTANT && i < node->output_count; i++)
        choice->definers[node->outputs[i]->id] = top;
    for (int i = 0; node->kind == NODE_LOOP && i < node->input_count; i++)
        choice->definers[node->blocks[0]->params[i]->id] = top;
    touch_vars(choice, top, node->inputs, node->input_count);
    touch_vars(choice, top, node->outputs, node->output_count);
    count_writes(choice, node, -1);
    add_guard_rules(choice, top, node);
}

static bool choose_top_level(Choice *choice, Error *err)
{
    const Block *body = choice->root->body;
    Implications *facts = &choice->facts;
    note_callee_writes(choice);
    FOR_EACH_NESTED (node, body)
        count_writes(choice, node, 1);
    const Node *top = body->first;
    FOR_EACH_NESTED (node, body) {
        if (node->parent == body) top = node;
        add_rules(choice, top, node);
    }
    for (top = body->first; top->next; top = top->next) {
        implications_add(facts, node_fact(top, FACT_SHUT_OFF), node_fact(top, FACT_STAYS));
        implications_add(facts, node_fact(top, FACT_SHUT_OFF), node_fact(top->next, FACT_SHUT_OFF));
        implications_add(facts, node_fact(top, FACT_GUARDED), node_fact(top->next, FACT_GUARDED));
    }
    facts->holds[node_fact(body->last, FACT_STAYS)] = true;
    if (!implications_solve(facts, err)) return false;
    for (top = body->first; top; top = top->next)
        choice->chosen[top->id] = top->kind != NODE_CONSTANT && !facts->holds[node_fact(top, FACT_STAYS)];
    return true;
}

/* Whether setup can have the variable's value, and the body can never change it. */
static bool is_settled(const Choice *choice, const Var *var)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (sees_writes(choice, var, kind) && choice->facts.holds[dirty_fact(choice, place_of(choice, var, kind))])
            return false;
    }
    return !var->varying;
}

static bool is_available(const Choice *choice, const Var *var)
{
    bool is_given = !choice->definers[var->id];
    return is_settled(choice, var) && (is_given || (var->node && choice->chosen[var->node->id]));
}

/* Work that is about the size of its operands: views, look-ups, element-wise operators and sums of numbers. */
static bool is_modest(const Node *node)
{
    const Type *result = node->outputs[0]->type;
    if (node->op->primitive) return (node->op->flags & (OP_ALIASES | OP_POINTWISE)) || !type_holds(result, TYPE_TENSOR);
    bool has_size = result->kind == TYPE_STR || result->kind == TYPE_LIST;
    return result->kind != TYPE_NONE && !(has_size && node_is_op(node, ID_MUL));
}

static bool may_run_early(const Choice *choice, const Node *node)
{
    if (node->kind != NODE_OP || node_has_effects(node) || !is_modest(node)) return false;
    for (int i = 0; i < node->input_count; i++) {
        if (!is_available(choice, node->inputs[i])) return false;
    }
    const Alias *result = &choice->aliases.slots[node->outputs[0]->id];
    return is_settled(choice, node->outputs[0]) && !(result->holds && result->identified);
}

static bool choose_nested(Choice *choice, const Block *block);

/* A test on settled values, such as `"bias" in w`, may be there to keep an operator from failing, and a failure in
 * setup loses all of it. So nothing behind such a test is chosen. Returns whether what follows is behind one. */
static bool choose_inside(Choice *choice, const Node *construct)
{
    if (construct->kind == NODE_IF && is_available(choice, construct->inputs[0]))
        return construct->blocks[0]->last->target != construct || construct->blocks[1]->last->target != construct;
    bool guards = false;
    for (int i = 0; i < construct->block_count; i++)
        guards |= choose_nested(choice, construct->blocks[i]);
    return guards && construct->kind == NODE_IF;
}

static bool choose_nested(Choice *choice, const Block *block)
{
    if (node_is_op(block->last->prev, ID_RAISE)) return false;
    for (const Node *node = block->first; node; node = node->next) {
        choice->chosen[node->id] = may_run_early(choice, node);
        if (choose_inside(choice, node)) return true;
    }
    return false;
}

static bool choose(Choice *choice, Error *err)
{
    const Function *root = choice->root;
    if (!aliases_find(&choice->aliases, root, err) || !jumps_find(&choice->jumps, root, &choice->scratch, err))
        return false;
    size_t places = (size_t)choice->aliases.slot_count * KIND_COUNT;
    choice->definers = arena_alloc(&choice->scratch, root->var_count, sizeof *choice->definers, err);
    choice->writes_left = arena_alloc(&choice->scratch, places, sizeof *choice->writes_left, err);
    if (!choice->definers || !choice->writes_left) return false;
    if (!implications_init(&choice->facts, (size_t)root->node_count * FACTS_PER_NODE + places, err)) return false;
    if (!choose_top_level(choice, err)) return false;
    for (const Node *top = root->body->first; top; top = top->next) {
        if (choice->facts.holds[node_fact(top, FACT_SHUT_OFF)]) break;
        if (!choice->chosen[top->id]) choose_inside(choice, top);
    }
    return true;
}

bool hoist_choose(const Function *root, bool *chosen, Error *err)
{
    Choice choice = {.root = root, .chosen = chosen};
    bool ok = choose(&choice, err);
    aliases_free(&choice.aliases);
    implications_free(&choice.facts);
    arena_free(&choice.scratch);
    return ok;
}
