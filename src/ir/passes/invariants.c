/* Moves out of a loop what is the same at every turn. An operator that may fail moves only if the first turn would
 * have run it before anything else that shows. Casts never move: they hold only behind the test that they follow. */
#include "base/memory.h"
#include "ir/effects.h"
#include "ir/passes/pass.h"

typedef struct {
    Rewrite *rewrite;
    Jumps jumps;
    int *levels;  /* By variable id: how many repeating loops enclose its definition. */
    Node **loops; /* Those that enclose the current node, outermost first. */
} Motion;

static void set_levels(Motion *motion, Var *const *vars, int count, int level)
{
    for (int i = 0; i < count; i++)
        motion->levels[vars[i]->id] = level;
}

/* `opens_turn` says that nothing which shows comes before the node in a turn of the innermost loop. */
static int lowest_level(const Motion *motion, const Node *node, int level, bool opens_turn)
{
    if (node->kind == NODE_CONSTANT) return 0;
    if (!node_is_pure(node, motion->rewrite->aliases)) return level;
    int lowest = node_may_fail(node) ? level - opens_turn : 0;
    for (int i = 0; i < node->input_count; i++)
        lowest = max_i64(lowest, motion->levels[node->inputs[i]->id]);
    return lowest;
}

static void move_from_block(Motion *motion, Block *block, int level, bool opens_turn)
{
    set_levels(motion, block->params, block->param_count, level);
    for (Node *node = block->first, *next; node; node = next) {
        next = node->next;
        bool repeats = jumps_repeat(&motion->jumps, node);
        if (repeats) motion->loops[level] = node;
        for (int i = 0; i < node->block_count; i++)
            move_from_block(motion, node->blocks[i], level + repeats, repeats);
        int lowest = lowest_level(motion, node, level, opens_turn);
        set_levels(motion, node->outputs, node->output_count, lowest);
        if (lowest < level) {
            node_move_before(motion->loops[lowest], node);
            motion->rewrite->changed = true;
        } else if (node->block_count > 0 || node_may_fail(node) || node_has_effects(node)) {
            opens_turn = false;
        }
    }
}

static bool move_invariants(Rewrite *rewrite)
{
    Motion motion = {.rewrite = rewrite, .levels = VAR_TABLE(rewrite, int), .loops = NODE_TABLE(rewrite, Node *)};
    if (!motion.levels || !motion.loops) return false;
    if (!jumps_find(&motion.jumps, rewrite->function, &rewrite->scratch, rewrite->err)) return false;
    move_from_block(&motion, rewrite->function->body, 0, false);
    return true;
}

const Pass pass_invariants = {.name = "invariants", .run = move_invariants, .needs_aliases = true};
