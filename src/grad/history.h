/* history.h: which step each example's tensor comes from, and which tensor it is a view of.
 * A write through a view gives its base a new step. Every view of that base is then stale, and gets a new step of its
 * own when it is next looked at. "Tensors" are Groups by Tensor, and "links" are Groups by Step. */
#pragma once

#include "grad/step.h"

/* The tensors that the examples see in a value. Those that see something else are left out. */
Groups tensors_in(Tape *tape, Value value, Cohort *cohort);
/* Leaves out those that require no gradient. */
Groups links_of(Tape *tape, Groups tensors);
Groups bases_of(Tape *tape, Groups tensors); /* Leaves out those that are no views. */
Cohort *leaves_among(Tape *tape, Groups links);

void history_set(Tape *tape, Groups tensors, Step *step); /* With NULL, they require no gradient. */
void history_start(Tape *tape, Groups tensors);           /* Makes leaves of them. */
/* Notes which of the new `results` lie in the storage of their `sources`. */
void history_note_views(Tape *tape, Groups results, Value sources);
void history_forget_all(Tape *tape);

/* New tensors over the same elements, with no history. An outline has only their shape, dtype and device. */
Value detached_copies(Tape *tape, Groups tensors);
Value outlines_of(Tape *tape, Groups tensors);
