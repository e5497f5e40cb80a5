#include "ops/registry.h"

#include <stdatomic.h>
#include <string.h>

static RegisteredOp *_Atomic first;

const RegisteredOp *registry_first(void)
{
    return first;
}

static bool have_one_name(const RegisteredOp *a, const RegisteredOp *b)
{
    size_t length = op_name_length(&a->op);
    return strncmp(a->op.schema, b->op.schema, length + 1) == 0 && strcmp(a->overload, b->overload) == 0;
}

/* There is no lock, which a fork could leave held. */
bool registry_add(RegisteredOp *added, Error *err)
{
    for (RegisteredOp *_Atomic *link = &first;;) {
        RegisteredOp *present = NULL;
        if (atomic_compare_exchange_strong(link, &present, added)) return true;
        if (have_one_name(present, added)) return error_set(err, "an operator of that name is already registered");
        link = &present->next;
    }
}
