/* Joins element-wise operators whose results only feed one another into one prim.fused, which stands where the last
 * of them did. So the others run later than written: never past an effect, and past an error only if they cannot
 * fail themselves. */
#include "ir/effects.h"
#include "ir/passes/pass.h"
#include "runtime/fused.h"

/* How many other nodes a group may reach over, which keeps the pass linear. */
enum { MAX_SKIPPED = 64 };

typedef struct {
    Rewrite *rewrite;
    int *uses;        /* By variable id. */
    bool *has_effect; /* By node id, nested blocks included. */
} Fusion;

typedef struct {
    Node *members[FUSED_MAX_STEPS]; /* The last to run comes first. */
    int count;
    Var *args[FUSED_MAX_ARGS]; /* What the members use and none of them gives. */
    int arg_count;
} Group;

static bool is_pointwise(const Node *node)
{
    return node->kind == NODE_OP && (node->op->flags & OP_POINTWISE);
}

static int arg_index(const Group *group, const Var *var)
{
    for (int i = 0; i < group->arg_count; i++) {
        if (group->args[i] == var) return i;
    }
    return -1;
}

/* Leaves the group as it was if the node does not fit. */
static bool add_member(Group *group, Node *node)
{
    if (group->count == FUSED_MAX_STEPS) return false;
    Group grown = *group;
    grown.members[grown.count++] = node;
    int given = arg_index(&grown, node->outputs[0]);
    if (given >= 0) grown.args[given] = grown.args[--grown.arg_count];
    for (int i = 0; i < node->input_count; i++) {
        if (arg_index(&grown, node->inputs[i]) >= 0) continue;
        if (grown.arg_count == FUSED_MAX_ARGS) return false;
        grown.args[grown.arg_count++] = node->inputs[i];
    }
    *group = grown;
    return true;
}

static int uses_within(const Group *group, const Var *var)
{
    int uses = 0;
    for (int m = 0; m < group->count; m++) {
        for (int i = 0; i < group->members[m]->input_count; i++)
            uses += group->members[m]->inputs[i] == var;
    }
    return uses;
}

/* An integer division faults on its data, which a fused program would notice only after its later steps' checks. */
static bool may_divide_by_zero(const Node *node)
{
    if (pointwise_rule_of(node->op->variant) != RULE_DIVISION) return false;
    const Var *divisor = node->inputs[1];
    if (divisor->type->kind == TYPE_FLOAT) return false;
    return !var_is_constant(divisor) || divisor->node->constant.i == 0;
}

static bool may_join(const Fusion *fusion, const Group *group, const Node *node, bool passes_failure)
{
    if (!is_pointwise(node) || may_divide_by_zero(node)) return false;
    const Node *last = group->members[0];
    const Var *result = node->outputs[0];
    int uses = uses_within(group, result);
    if (uses == 0 || uses != fusion->uses[result->id] || result->varying != last->outputs[0]->varying) return false;
    return !node_may_fail(node) || !passes_failure;
}

static bool may_reach_tape(const Node *node)
{
    if (node->block_count > 0) return true;
    return node->kind == NODE_OP && node->op->primitive && type_holds(node->outputs[0]->type, TYPE_TENSOR);
}

static void grow_group(const Fusion *fusion, Group *group)
{
    bool passes_failure = false;
    int skipped = 0;
    for (Node *node = group->members[0]->prev; node && skipped < MAX_SKIPPED; node = node->prev) {
        if (fusion->has_effect[node->id]) return;
        if (may_join(fusion, group, node, passes_failure) && add_member(group, node)) continue;
        /* The order of the tape is the order in which gradients are summed, so it must not depend on what is fused. */
        if (fusion->rewrite->function->keeps_history && may_reach_tape(node)) return;
        passes_failure |= node->block_count > 0 || node_may_fail(node);
        skipped++;
    }
}

static int operand_number(const Group *group, const Var *var)
{
    for (int m = 0; m < group->count; m++) {
        if (group->members[m] == var->node) return FUSED_MAX_ARGS + group->count - 1 - m;
    }
    return arg_index(group, var);
}

static void describe_steps(const Group *group, Site *sites, Fused *fused)
{
    for (int m = group->count - 1; m >= 0; m--) {
        const Node *node = group->members[m];
        FusedStep *step = &fused->steps[fused->count++];
        step->op = node->op->variant;
        sites[m] = node->site;
        step->site = &sites[m];
        for (int i = 0; i < node->input_count; i++)
            step->inputs[i] = operand_number(group, node->inputs[i]);
    }
}

static bool fuse_group(Rewrite *rewrite, const Group *group)
{
    Fused *fused = arena_alloc(rewrite->function->arena, 1, sizeof *fused, rewrite->err);
    Site *sites = arena_raw(rewrite->function->arena, group->count, sizeof *sites, rewrite->err);
    if (!fused || !sites) return false;
    describe_steps(group, sites, fused);
    for (int m = 1; m < group->count; m++)
        node_unlink(group->members[m]);
    Node *last = group->members[0];
    last->op = op_find(ID_FUSED);
    last->data = fused;
    last->input_count = 0;
    rewrite->changed = true;
    for (int i = 0; i < group->arg_count; i++) {
        if (!node_add_input(rewrite->function, last, group->args[i], rewrite->err)) return false;
    }
    return true;
}

static bool fuse_block(Fusion *fusion, Block *block)
{
    for (Node *node = block->first; node; node = node->next) {
        for (int i = 0; i < node->block_count; i++) {
            if (!fuse_block(fusion, node->blocks[i])) return false;
        }
        fusion->has_effect[node->id] |= node_has_effects(node);
        if (block->owner) fusion->has_effect[block->owner->id] |= fusion->has_effect[node->id];
    }
    for (Node *node = block->last; node; node = node->prev) {
        Group group = {0};
        if (!is_pointwise(node) || !add_member(&group, node)) continue;
        grow_group(fusion, &group);
        if (group.count > 1 && !fuse_group(fusion->rewrite, &group)) return false;
    }
    return true;
}

static bool fuse(Rewrite *rewrite)
{
    Fusion fusion = {rewrite, rewrite_count_uses(rewrite), NODE_TABLE(rewrite, bool)};
    if (!fusion.uses || !fusion.has_effect) return false;
    return fuse_block(&fusion, rewrite->function->body);
}

const Pass pass_fuse = {.name = "fuse", .run = fuse};
