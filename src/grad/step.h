/* step.h: one entry of the tape. It stands for one tensor of each of its examples, and leads back to older steps.
 * Steps are counted, so a graph goes when the last tensor that depends on it does. */
#pragma once

#include "grad/work.h"

/* Groups by step, owning their array, steps and cohorts. */
typedef Groups Links;

/* An argument of a derivative, as it was when the operator ran. */
typedef struct {
    Value value;       /* Its tensors are detached copies of the headers; */
    Links history;     /* this is the one that they had. */
    bool has_elements; /* It holds tensors that are more than outlines. */
    Cohort *floats; /* For whom they are floats. A walk frees only those: PyTorch's `tril` or `flip` saves nothing. */
    int64_t time;   /* A later write has spoilt them. */
} Saved;

/* The way from a step to one operand. */
typedef struct {
    const struct Rule *rule; /* NULL if there is no derivative. */
    Links to;
    Saved *saved; /* By parameter of the rule. */
    int saved_count;
} Edge;

typedef enum {
    CROSSING_NONE,
    CROSSING_SHARE,
    CROSSING_SPREAD,
    CROSSING_STACK,
    CROSSING_UNNEST,
    CROSSING_NEST
} Crossing;

static inline bool crossing_is_outward(Crossing crossing)
{
    return crossing == CROSSING_STACK || crossing == CROSSING_NEST;
}

struct Step {
    uint32_t refs;
    int64_t time;
    Cohort *cohort;
    const char *schema;     /* Of its operator; NULL for a leaf. */
    const char *derivative; /* As Op.derivative, up to any parenthesis. At first it is the schema. */
    Span site;
    Value outline; /* Of its tensors. */
    Edge *edges;
    size_t edge_count, edge_capacity;
    Rows *level;       /* Whose rows its examples are, if anyone's. */
    Crossing crossing; /* If its one edge leads to another level, */
    Rows *crossed;     /* these are the inner one's rows. */

    Cohort *spent;     /* Who has walked through it without retaining the graph. */
    Cohort *retainers; /* Who keeps a `.grad` in it, though it is no leaf. */
    Value grad;
    int visit; /* Its place in the current walk, or -1. */
    Step *next_doomed;
};

/* Held by the tape, and one of its recent steps. */
Step *step_new(Tape *tape, const char *schema, Cohort *cohort);
Edge *step_add_edge(Tape *tape, Step *step, Groups to); /* NULL if it halts. */
void step_drop_saved(Step *step);                       /* Frees the floats that it saved. */
void step_release(Step *step);                          /* Accepts NULL. */
Links links_keep(Tape *tape, Groups groups);
void tape_forget_recent(Tape *tape);

static inline Step *step_retain(Step *step)
{
    if (step) step->refs++;
    return step;
}

static inline bool step_is_leaf(const Step *step)
{
    return step && !step->schema;
}
