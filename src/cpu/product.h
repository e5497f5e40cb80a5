/* product.h: the float product of some rows, which may come from many lanes, with one right operand. */
#pragma once

#include "cpu/matrix.h"

/* The scratch slots that this takes. A caller may use those from PRODUCT_SLOTS on. */
enum {
    PRODUCT_SLOT_LEFT,
    PRODUCT_SLOT_OUT,
    PRODUCT_SLOT_TARGETS,
    PRODUCT_SLOT_BIAS,
    PRODUCT_SLOT_PANEL,
    PRODUCT_SLOTS
};

typedef struct {
    Matrix right;
    Derived **derived; /* Where `right` may be kept packed, or NULL. */
    ProductRow *rows;  /* Here their elements are `right`'s dtype, and these steps apart: */
    int64_t left_step, out_step, bias_step;
    int64_t row_count;
    bool has_bias;
    bool has_addend; /* Then its elements are adjacent, and of a working dtype. */
} Product;

/* Spoils `rows`. */
bool product_compute(Machine *machine, const Product *product);
