/* pt2.h: the contents of a file that torch.export.save wrote: a program in JSON, and its tensors. */
#pragma once

#include "io/json.h"
#include "runtime/value/value.h"

enum { MAX_PROGRAM_BYTES = 256 << 20, PT2_SCHEMA_MAJOR = 8 };

typedef struct {
    json_t *program; /* An object, of a schema that tsi reads. Nothing else in it has been checked. */
    Value tensors;   /* A Dict[str, Tensor] of the parameters, buffers and constants, with their saved strides. */
} Pt2;

/* `file` is a zip file. False also if it cannot be opened. */
bool pt2_matches(Storage *file);
/* Tensors are views of `file` where they can be. Whether or not this succeeds, finish with pt2_free. */
bool pt2_read(Pt2 *pt2, Storage *file, const char *path, Error *err);
void pt2_free(Pt2 *pt2);

/* From the format's number for it, which is not TorchScript's. */
bool pt2_dtype(const json_t *number, DType *dtype, Error *err);
bool pt2_check_layout(const json_t *number, Error *err); /* Only the strided one is supported. */
