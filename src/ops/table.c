#include "runtime/op.h"

#include <string.h>

#include "base/memory.h"

#define FAMILY(name) extern const OpFamily name##_family;
#include "ops/families.def"

static const OpFamily *const families[] = {
#define FAMILY(name) &name##_family,
#include "ops/families.def"
};

size_t op_count(void)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        count += families[i]->count;
    return count;
}

const Op *op_at(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (index < families[i]->count) return &families[i]->ops[index];
        index -= families[i]->count;
    }
    return NULL;
}

size_t op_name_length(const Op *op)
{
    return strcspn(op->schema, "(");
}

const Op *op_find(OpId id)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (const Op *op = families[i]->ops; op < families[i]->ops + families[i]->count; op++) {
            if (op->id == id) return op;
        }
    }
    return NULL;
}
