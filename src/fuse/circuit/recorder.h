/* recorder.h: a back end whose kernels compute nothing, but add gates to a circuit.
 * Operators run on it unchanged, so it inherits their checks, promotion, broadcasting and views. An element of its own
 * memory stands for a wire. Any other element is a constant. A launch that it cannot express fails. */
#pragma once

#include "fuse/circuit/builder.h"
#include "runtime/tensor/tensor.h"

enum { RECORDER_BYTES = 32 << 10, MAX_ELEMENTS = 256 };

/* What a byte of the recorder's memory is. */
typedef struct {
    uint16_t wire;
    uint8_t dtype;
    uint8_t role;
} Shadow;

typedef struct {
    Backend backend;
    CircuitBuilder *builder;
    size_t used; /* Nothing is reused, so an address always means the same wire. */
    _Alignas(64) char memory[RECORDER_BYTES];
    Shadow shadows[RECORDER_BYTES];
} Recorder;

Recorder *recorder_new(CircuitBuilder *builder); /* NULL without memory. Free it with mem_free. */
bool recorder_read(Recorder *recorder, const char *element, DType dtype, Wire *wire);
bool recorder_write(Recorder *recorder, const char *element, DType dtype, Wire wire);
