/* rules.h: what a primitive may mean for a nested tensor. Its record names one of these as Op.nested. */
#pragma once

#include "runtime/op.h"

typedef bool NestedRule(Call *call, Value *result, Error *err);

NestedRule nested_whole;       /* The primitive itself, which needs neither sizes nor elements. */
NestedRule nested_each;        /* The primitive on each component, with the same other arguments. */
NestedRule nested_each_vector; /* Likewise, where components must have a dimension. */
NestedRule nested_broadcast;   /* Likewise, but a dense tensor of the same rank has an item for each component. */
NestedRule nested_each_matrix; /* As that, where components must have two dimensions. */
NestedRule nested_along_dims;  /* On each component, with Op.dims renumbered. Dimension 0 is refused. */

/* Each for the operators that it is named after. */
NestedRule nested_unchanged, nested_detach, nested_contiguous, nested_reshape, nested_linear;
NestedRule nested_join_list, nested_join_pair, nested_select_item, nested_unbind, nested_subscript;
NestedRule nested_measure, nested_no_shape;
