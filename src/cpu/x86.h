/* x86.h: writes loops of AVX2 or AVX-512 instructions, and makes them executable.
 * Failure is sticky, in `code`. */
#pragma once

#include "base/text.h"
#include "runtime/tensor/dtype.h"

typedef enum {
    X86_ADD,
    X86_SUBTRACT,
    X86_MULTIPLY,
    X86_DIVIDE,
    X86_GREATER, /* These two give their second operand on a tie, and if either is NaN. */
    X86_LESSER,
    X86_AND,
    X86_OR,
    X86_XOR,
    X86_MULTIPLY_ADD, /* Adds to what is in the destination. */
    X86_BLEND,        /* The second operand where the last comparison held, and else the first. */
    /* These have only the second operand. */
    X86_SQRT,
    X86_ROUND,   /* The immediate is an X86Rounding. */
    X86_CONVERT, /* From the instruction's dtype: float64 to float32, and the others to float64. */
    X86_LOAD,
    X86_STORE, /* Copies the other way. */
} X86Op;

typedef enum { X86_TO_NEAREST = 8, X86_DOWN, X86_UP, X86_TO_ZERO } X86Rounding;

/* Only the first two are for int64. */
typedef enum {
    X86_EQUAL = 0x00,
    X86_ABOVE = 0x1E,
    X86_NOT_BELOW = 0x1D,
    X86_UNORDERED = 0x03,
} X86Test;

/* A vector register, one of the loop's rows, or a place that many bytes into its `pool`. */
typedef struct {
    enum { X86_REGISTER, X86_ROWS, X86_POOL } kind;
    int number;
} X86Operand;

typedef struct {
    Text code;
    int lanes; /* Of float64: 4 for AVX2, or 8 for AVX-512. */
    /* From one row to the next, for an X86Loop. There a vector has as many lanes for every dtype, so one of float32 is
     * half as long. With 0 it writes an X86RowLoop, whose vectors are all whole. */
    int row_bytes;
} X86Writer;

/* A loop goes over `vectors` vectors of each row. `rows` is passed twice, since float32 rows advance half as fast. */
typedef void X86Loop(char *rows, char *narrow_rows, char *pool, int64_t vectors);
/* This one goes over bytes `start` to `end` of rows that may lie anywhere. */
typedef void X86RowLoop(char *const *rows, int64_t start, char *pool, int64_t end);

/* Places in the pool may be negative. Those within this many vectors of 0 make shorter instructions. */
enum { X86_NEAR_VECTORS = 128, X86_MAX_REGISTERS = 32 };

int x86_register_count(const X86Writer *writer);
bool x86_has(const X86Writer *writer, X86Op op, DType dtype);

size_t x86_begin_loop(X86Writer *writer); /* Returns where in the code it starts. */
void x86_end_loop(X86Writer *writer, size_t start);
void x86_write(X86Writer *writer, X86Op op, DType dtype, int destination, int first, X86Operand second, int immediate);
void x86_compare(X86Writer *writer, X86Test test, DType dtype, int first, X86Operand second);

/* A copy of the code that can be run but not written; NULL if the system refuses that. */
void *x86_load(const X86Writer *writer);
void x86_unload(void *code, size_t length); /* Accepts NULL. */
