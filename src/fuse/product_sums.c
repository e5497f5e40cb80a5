/* `a + F.linear(x, w, b)` is a residual connection, or the gates of a recurrent cell. As one operator, the product adds
 * `a` to its sums while they are in registers. This runs after fusion, so it takes no step out of a chain. */
#include "ir/passes/pass.h"
#include "runtime/fused.h"

/* The operator that `sum` and the product just before it can become, or NULL. */
static const Op *joined_operator(const Node *product, const Node *sum, const int *uses)
{
    if (!product || product->kind != NODE_OP || uses[product->outputs[0]->id] != 1) return NULL;
    if (product->outputs[0] != sum->inputs[0] && product->outputs[0] != sum->inputs[1]) return NULL;
    if (node_is_op(product, ID_LINEAR)) return op_find(ID_LINEAR_PLUS);
    return node_is_op(product, ID_MATMUL) ? op_find(ID_MATMUL_PLUS) : NULL;
}

static bool join(Rewrite *rewrite, Node *product, Node *sum, const Op *joined)
{
    Fused *addition = arena_alloc(rewrite->function->arena, 1, sizeof *addition, rewrite->err);
    int side = product->outputs[0] == sum->inputs[1];
    if (!addition || !node_add_input(rewrite->function, product, sum->inputs[!side], rewrite->err)) return false;
    addition->steps[addition->count++] = (FusedStep){POINTWISE_add, {side, !side}, &sum->site};
    sum->op = joined;
    sum->data = addition;
    sum->site = product->site;
    sum->input_count = 0;
    for (int i = 0; i < product->input_count; i++) {
        if (!node_add_input(rewrite->function, sum, product->inputs[i], rewrite->err)) return false;
    }
    node_unlink(product);
    rewrite->changed = true;
    return true;
}

static bool join_product_sums(Rewrite *rewrite)
{
    /* The joined operators have no derivative, and no rule for nested tensors. */
    if (rewrite->function->tape_use != TAPE_UNUSED || !rewrite->function->is_flat) return true;
    int *uses = rewrite_count_uses(rewrite);
    if (!uses) return false;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        if (!node_adds_tensors(node)) continue;
        Node *product = node_before(node);
        const Op *joined = joined_operator(product, node, uses);
        if (joined && !join(rewrite, product, node, joined)) return false;
    }
    return true;
}

const Pass pass_product_sums = {.name = "product_sums", .run = join_product_sums};
