/* Where paths meet. A region gets a node only if control can leave it in more than one way. */
#include "import/python/evaluator.h"

void region_begin(Evaluator *e, Region *region)
{
    *region = (Region){.block = e->fn.block,
                       .last = e->fn.block->last,
                       .mark = e->trail_count,
                       .start = ++e->clock,
                       .earlier = e->paths,
                       .cleanups = e->frame->cleanups};
}

bool path_record(Evaluator *e, Path *path)
{
    const Region *region = path->region;
    path->writes = arena_raw(&e->heap.arena, e->trail_count - region->mark, sizeof *path->writes, e->err);
    if (!path->writes) return false;
    path->write_count = 0;
    uint64_t visit = ++e->clock;
    for (size_t i = region->mark; i < e->trail_count; i++) {
        Slot *slot = e->trail[i].slot;
        if (slot->visit != visit) path->writes[path->write_count++] = (Write){slot, slot->value};
        slot->visit = visit;
    }
    return true;
}

bool path_replay(Evaluator *e, const Path *path)
{
    slots_undo(e, path->region->mark);
    e->fn.block = path->block;
    for (size_t i = 0; i < path->write_count; i++) {
        if (!slot_set(e, path->writes[i].slot, path->writes[i].value)) return false;
    }
    return true;
}

bool region_leave(Evaluator *e, const Region *region, Object *value)
{
    if (!value || !run_cleanups(e, region->cleanups)) return false;
    Path *path = arena_raw(&e->heap.arena, 1, sizeof *path, e->err);
    if (!path) return false;
    *path = (Path){.region = region, .block = e->fn.block, .value = value, .next = e->paths};
    if (!path_record(e, path)) return false;
    e->paths = path;
    e->has_left = true;
    return false;
}

bool region_end_part(Evaluator *e, const Region *region, Object *value)
{
    if (value) region_leave(e, region, value);
    bool ok = e->has_left || (e->raised && emit_raised(e));
    e->has_left = false;
    return ok;
}

/* Gives the newest. */
static Path *count_paths(const Evaluator *e, const Region *region, int *count)
{
    Path *newest = NULL;
    *count = 0;
    for (Path *path = e->paths; path != region->earlier; path = path->next) {
        if (path->region == region && (*count)++ == 0) newest = path;
    }
    return newest;
}

static void forget_paths(Evaluator *e, const Region *region)
{
    for (Path **link = &e->paths; *link != region->earlier;) {
        if ((*link)->region == region) {
            *link = (*link)->next;
        } else {
            link = &(*link)->next;
        }
    }
}

bool paths_terminate(Evaluator *e, const Region *region, NodeKind kind, Node *target)
{
    for (const Path *path = e->paths; path != region->earlier; path = path->next) {
        if (path->region != region) continue;
        e->fn.block = path->block;
        if (!emit_terminator(&e->fn, kind, target, path->inputs.items, path->inputs.count)) return false;
    }
    forget_paths(e, region);
    return true;
}

static void move_nodes(Node *first, Block *to)
{
    for (Node *node = first, *next; node; node = next) {
        next = node->next;
        node_unlink(node);
        block_append(to, node);
    }
}

static Object *follow_path(Evaluator *e, const Region *region, const Path *path)
{
    forget_paths(e, region);
    return path_replay(e, path) ? path->value : NULL;
}

/* The other arm never comes back, so this one's code can stand after the `if`, and what it knows stays known. */
static Object *continue_arm(Evaluator *e, const Region *region, Node *node, Path *path)
{
    move_nodes(path->block->first, region->block);
    e->fn.block = path->block;
    path->block = region->block;
    return emit_terminator(&e->fn, NODE_EXIT, node, NULL, 0) ? follow_path(e, region, path) : NULL;
}

Object *region_merge(Evaluator *e, const Region *region, Node *node)
{
    int count;
    Path *newest = count_paths(e, region, &count);
    if (count == 0) {
        e->fn.block = region->block;
        e->has_left = emit_terminator(&e->fn, NODE_UNREACHABLE, NULL, NULL, 0);
        return NULL;
    }
    if (count == 1 && node->kind == NODE_IF) return continue_arm(e, region, node, newest);
    Columns columns = {0};
    if (!columns_add(e, &columns, NULL) || !columns_settle(e, &columns, region) ||
        !paths_terminate(e, region, NODE_EXIT, node))
        return NULL;
    e->fn.block = region->block;
    Object *value;
    if (!columns_rebuild(e, &columns, &(Supply){.node = node}, &value)) return NULL;
    return slot_read(e, &(Slot){.value = value, .name = "the result"});
}

/* A jump needs something to leave, so the region's code moves into a loop that runs once. */
static Node *wrap_in_loop(Evaluator *e, const Region *region)
{
    Node *loop = node_new(e->fn.function, NODE_LOOP, (Site){.span = e->fn.span}, NULL, 0, e->err);
    if (!loop) return NULL;
    move_nodes(region->last ? region->last->next : region->block->first, loop->blocks[0]);
    block_append(region->block, loop);
    for (Path *path = e->paths; path != region->earlier; path = path->next) {
        if (path->block == region->block) path->block = loop->blocks[0];
    }
    return loop;
}

Object *region_end(Evaluator *e, const Region *region, Object *value)
{
    int count;
    count_paths(e, region, &count);
    if (count == 0) return value;
    if (!region_end_part(e, region, value)) return NULL;
    const Path *newest = count_paths(e, region, &count);
    if (count == 1 && newest->block == region->block) return follow_path(e, region, newest);
    Node *loop = wrap_in_loop(e, region);
    return loop ? region_merge(e, region, loop) : NULL;
}

void region_discard(Evaluator *e, const Region *region)
{
    while (region->block->last != region->last)
        node_unlink(region->block->last);
    slots_undo(e, region->mark);
    e->fn.block = region->block;
    e->paths = region->earlier;
    e->has_left = false;
    e->raised = NULL;
}
