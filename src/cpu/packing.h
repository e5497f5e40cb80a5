/* packing.h: the right operand of a product, laid out as a micro-kernel reads it.
 * For `multiply` it is cut into panels of `panel_width` columns, of which the last may be narrower. Each is dense but
 * for padding to whole vectors, and is of the working dtype. Other kernels bring a Packing of their own. */
#pragma once

#include "cpu/matrix.h"

typedef struct {
    size_t (*bytes)(const KernelSet *kernels, const Matrix *right); /* SIZE_MAX if it overflows. */
    /* Columns [begin, end), where `begin` is a multiple of PACKED_COLUMNS. */
    void (*pack)(const Worker *worker, char *packed, const Matrix *right, int64_t begin, int64_t end);
} Packing;

enum { PACKED_COLUMNS = 64 }; /* A multiple of every panel's width. */

/* Where a panel goes, at `memory`. */
Matrix panel_layout(const KernelSet *kernels, DType dtype, void *memory, int64_t depth, int64_t columns);
size_t packed_bytes(const KernelSet *kernels, const Matrix *right); /* Of all the panels. */
/* The panel that starts at `column`, in memory that holds all of `right`'s. */
Matrix packed_panel(const KernelSet *kernels, const char *packed, const Matrix *right, int64_t column);
/* All the panels, in a scratch slot. */
const char *pack_in_scratch(Worker *worker, int slot, const Matrix *right);
/* All the panels, made on first use and kept in `list`. NULL if they are not kept, for whatever reason. */
const char *pack_and_keep(Machine *machine, Derived **list, const Matrix *right);
/* Kept likewise if `list` is not NULL and there is room, and otherwise in a scratch slot. */
const char *pack_as(const Packing *packing, Machine *machine, Derived **list, int slot, const Matrix *right);
