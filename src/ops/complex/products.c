/* Complex products run on the real kernels, which are the tuned ones, and so keep their order of sums. */
#include "batch/rules/copy.h"
#include "ops/complex/complex.h"

enum { LEFT, RIGHT, BIAS, FACTORS, MAX_ARGUMENTS = 8 };
enum { REAL, IMAGINARY, PARTS };

typedef struct {
    Call *call;
    OpFunction real_product;
    Tensor *parts[FACTORS][PARTS];
} Product;

/* `bias` may be NULL. */
static bool multiply(const Product *product, int left, int right, Tensor *bias, Value *result, Error *err)
{
    Value args[MAX_ARGUMENTS];
    Call real = *product->call;
    memcpy(args, real.args, real.count * sizeof *args);
    args[LEFT] = value_tensor(product->parts[LEFT][left]);
    args[RIGHT] = value_tensor(product->parts[RIGHT][right]);
    args[BIAS] = bias ? value_tensor(bias) : value_none();
    real.args = args;
    real.spent = 0;
    bool ok = product->real_product(&real, result, err);
    product->call->groups = real.groups;
    return ok;
}

/* ac - bd, or ad + bc. */
static bool compute_part(const Product *product, int part, Value *result, Error *err)
{
    Value terms[2] = {value_none(), value_none()};
    Fused sum = {.count = 1, .steps = {{.op = part == REAL ? POINTWISE_sub : POINTWISE_add, .inputs = {0, 1}}}};
    Call addition = {.ctx = product->call->ctx, .op = product->call->op, .data = &sum, .args = terms, .count = 2};
    bool ok = multiply(product, REAL, part, product->parts[BIAS][part], &terms[0], err) &&
              multiply(product, IMAGINARY, !part, NULL, &terms[1], err) && pointwise_run_fused(&addition, result, err);
    value_release(terms[0]);
    value_release(terms[1]);
    return ok;
}

/* Each is read twice, and the kernels are fastest on adjacent elements. */
static Tensor *take_part(Call *call, Tensor *factor, int part, Error *err)
{
    Tensor *view = complex_part(call, factor, part, err);
    Tensor *dense = view ? tensor_clone(call, view, view->dtype, ORDER_KEEP, err) : NULL;
    tensor_release(view);
    return dense;
}

static Tensor *join_parts(Call *call, Tensor *real, Tensor *imaginary, Error *err)
{
    Tensor *whole = tensor_cast(call, real, dtype_as_complex(real->dtype), err);
    Tensor *place = whole ? complex_part(call, whole, true, err) : NULL;
    bool ok = place && tensor_assign(call, place, imaginary, false, err);
    tensor_release(place);
    if (!ok) tensor_release(whole);
    return ok ? whole : NULL;
}

bool complex_product(Call *call, OpFunction real_product, Value *result, Error *err)
{
    Product product = {.call = call, .real_product = real_product};
    bool ok = true;
    for (int i = 0; i < FACTORS && i < call->count && call_optional_tensor(call, i); i++) {
        for (int part = 0; ok && part < PARTS; part++)
            ok = (product.parts[i][part] = take_part(call, call->args[i].tensor, part, err)) != NULL;
    }
    Value real = value_none(), imaginary = value_none();
    ok = ok && compute_part(&product, REAL, &real, err) && compute_part(&product, IMAGINARY, &imaginary, err) &&
         return_tensor(join_parts(call, real.tensor, imaginary.tensor, err), result);
    value_release(real);
    value_release(imaginary);
    for (int i = 0; i < FACTORS; i++) {
        tensor_release(product.parts[i][REAL]);
        tensor_release(product.parts[i][IMAGINARY]);
    }
    return ok;
}
