#include "grad/step.h"

#include "base/memory.h"

Step *step_new(Tape *tape, const char *schema, Cohort *cohort)
{
    if (!cohort || tape->halted) return NULL;
    bool has_room = ARRAY_RESERVE(tape->recent, tape->recent_capacity, tape->recent_count + 1, &tape->error);
    Step *step = has_room ? mem_alloc(1, sizeof *step, &tape->error) : NULL;
    if (step) {
        *step = (Step){
            .refs = 2, .time = ++tape->clock, .schema = schema, .derivative = schema, .site = tape->site, .visit = -1};
        step->cohort = cohort_retain(cohort);
        step->level = tape->ctx->rows ? rows_retain(tape->ctx->rows) : NULL;
        tape->recent[tape->recent_count++] = step;
    }
    return hold_step(tape, step);
}

void tape_forget_recent(Tape *tape)
{
    while (tape->recent_count > 0)
        step_release(tape->recent[--tape->recent_count]);
}

Links links_keep(Tape *tape, Groups groups)
{
    Group *items = groups.count > 0 ? mem_alloc(groups.count, sizeof *items, &tape->error) : NULL;
    if (groups.count == 0 || !tape_check(tape, items)) return (Links){0};
    for (int i = 0; i < groups.count; i++)
        items[i] = (Group){.step = step_retain(groups.items[i].step), .cohort = cohort_retain(groups.items[i].cohort)};
    return (Links){items, groups.count, cohort_retain(groups.whole)};
}

Edge *step_add_edge(Tape *tape, Step *step, Groups to)
{
    if (!tape_check(tape, ARRAY_RESERVE(step->edges, step->edge_capacity, step->edge_count + 1, &tape->error)))
        return NULL;
    Edge *edge = &step->edges[step->edge_count++];
    *edge = (Edge){.to = links_keep(tape, to)};
    return tape->halted ? NULL : edge;
}

void step_drop_saved(Step *step)
{
    for (const Edge *edge = step->edges; step->edge_count > 0 && edge < step->edges + step->edge_count; edge++) {
        for (int i = 0; i < edge->saved_count; i++) {
            const Cohort *floats = edge->saved[i].floats;
            if (floats && floats->count == edge->to.whole->count) value_store(&edge->saved[i].value, value_none());
        }
    }
}

static void doom(Step *step, Step **doomed)
{
    if (!step || --step->refs > 0) return;
    step->next_doomed = *doomed;
    *doomed = step;
}

static void release_links(Links links, Step **doomed)
{
    for (int i = 0; i < links.count; i++) {
        doom(links.items[i].step, doomed);
        cohort_release(links.items[i].cohort);
    }
    cohort_release(links.whole);
    mem_free(links.items);
}

static void release_edge(const Edge *edge, Step **doomed)
{
    release_links(edge->to, doomed);
    for (int i = 0; i < edge->saved_count; i++) {
        value_release(edge->saved[i].value);
        cohort_release(edge->saved[i].floats);
        release_links(edge->saved[i].history, doomed);
    }
    mem_free(edge->saved);
}

/* Steps wait in a chain, so that a long tape cannot overflow the stack. */
void step_release(Step *step)
{
    Step *doomed = NULL;
    doom(step, &doomed);
    while (doomed) {
        step = doomed;
        doomed = step->next_doomed;
        for (size_t i = 0; i < step->edge_count; i++)
            release_edge(&step->edges[i], &doomed);
        value_release(step->outline);
        value_release(step->grad);
        cohort_release(step->cohort);
        cohort_release(step->spent);
        cohort_release(step->retainers);
        rows_release(step->level);
        rows_release(step->crossed);
        mem_free(step->edges);
        mem_free(step);
    }
}
