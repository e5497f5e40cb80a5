/* registry.h: the operators that the host program has added. They last as long as the process, and never change.
 * Any thread may add one or look at them. A compiler knows those that there were when it was made. */
#pragma once

#include "runtime/op.h"

typedef struct RegisteredOp {
    Op op;                /* First, so that a call leads back to the rest. Its name is "torch.ops.NAMESPACE.NAME". */
    const char *overload; /* "default" if it has no name. */
    struct RegisteredOp *_Atomic next;
} RegisteredOp;

const RegisteredOp *registry_first(void);
bool registry_add(RegisteredOp *added, Error *err); /* Refuses a second one of that name and overload. */
