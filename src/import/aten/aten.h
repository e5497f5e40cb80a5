/* aten.h: the one table from ATen's operators to tsi's, for code that PyTorch has already typed.
 * The table is the `.table` files of the prelude. A row is one overload, and may go on over indented lines:
 *
 *   add.Tensor(self, other, *, alpha: Scalar = 1)       calls torch.add with these arguments
 *   special_expit(self) = torch.sigmoid                  calls another operator with them
 *   add.int(a: int, b: int) = a + b                      is an expression, which stands in place of the call
 *   full@4(size: List[int], ...) = _old_full             serves only version 4 of the archive format, and older ones
 *   prim::dtype(a) = a.dtype                             is of another namespace than aten
 *
 * For exported graphs alone, `export::NAME` stands for NAME, and `first::NAME` does where only its first result is
 * read. Parameters are as in source, so one without an annotation has its default's type or is a Tensor. An operator is
 * not passed those that allow one value only, as None and Literal do. `**options` stands for dtype, layout, device and
 * pin_memory. The in-place and `out=` forms of a row need no row of their own. */
#pragma once

#include "frontend/lowering/lowering.h"
#include "frontend/types/tensor_objects.h"

typedef struct {
    Definition definition; /* First, so that a match leads back to its row. */
    const Ast *body;       /* NULL if the operator has the row's name. */
} AtenRow;

/* aten_table.c */
bool aten_index(Compiler *compiler, int version, Rules rules);
bool aten_rows(Compiler *compiler, const char *name, const Overloads **rows); /* Leaves NULL if there are none. */

/* aten_call.c */
bool aten_exists(Lowering *fn, const char *name);
/* The arguments' types choose the overload, and no tensor is taken for a number. */
Var *aten_call(Lowering *fn, const char *name, const Arguments *args);

/* objects.c */
const TensorObject *tensor_object_among(const Arguments *args);
bool aten_is_known(Lowering *fn, const char *name); /* It exists, if only for such tensors. */
/* As aten_call, where the arguments may hold one. `spelling` names the operator in an error. */
Var *aten_call_with_objects(Lowering *fn, const char *name, const char *spelling, const Arguments *args);
