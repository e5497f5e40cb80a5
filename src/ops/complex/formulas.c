#include "ops/complex/complex.h"

static const bool has_formula[POINTWISE_FORMULAS] = {
#define COMPLEX(name, arity, value) [POINTWISE_##name] = true,
#include "runtime/backend/complex.def"
};

bool complex_check_step(const FusedStep *step, DType lead, Error *err)
{
    if (!has_formula[step->op])
        return step_error(step, err, "%s is not defined for complex tensors", pointwise_name(step->op));
    return lead != DTYPE_FLOAT16 || step_error(step, err, "tsi has no complex32; convert the tensor to float32 first");
}
