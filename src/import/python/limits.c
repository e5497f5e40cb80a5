/* The time and memory that evaluation may take. */
#include "import/python/evaluator.h"

bool take_step(Evaluator *e, Span span)
{
    const char *activity = e->is_loading ? "loading" : "unrolling this method";
    int most = e->is_loading ? MAX_LOADING_STEPS : MAX_METHOD_STEPS;
    bool is_too_long = ++e->steps > (size_t)most;
    bool is_too_large = e->arena->size + heap_own_bytes(&e->heap) > MAX_EVALUATOR_BYTES;
    /* The front end's own limit is on the size of a program, and loading makes none. */
    if (e->is_loading) e->fn.compiler->steps = 0;
    if (!is_too_long && !is_too_large) return true;
    e->is_hopeless = true;
    if (is_too_long) return refuse(e, span, "%s takes more than %d steps", activity, most);
    return refuse(e, span, "%s takes more than %d MiB, apart from tensors", activity, MAX_EVALUATOR_BYTES >> 20);
}

bool collect_after_turn(Evaluator *e, HeapMark *mark)
{
    return !e->is_loading || !heap_is_due(&e->heap, mark) || heap_collect(&e->heap, mark, e, sizeof *e, e->err);
}

/* Otherwise each block around one that has just collected would do so again. */
bool collect_after_statement(Evaluator *e, HeapMark *mark)
{
    enum { LEAST_WORTH_COLLECTING = 1 << 20 };
    return e->heap.recent_bytes < LEAST_WORTH_COLLECTING || collect_after_turn(e, mark);
}

static void release_tensor(void *tensor)
{
    tensor_release(tensor);
}

bool keep_tensor(Evaluator *e, Tensor *tensor)
{
    const Storage *storage = tensor_storage(tensor, 0);
    size_t bytes = sizeof *tensor + sizeof *storage;
    if (storage && storage->refs == 1 && !storage->origin) bytes += storage->allocated;
    return heap_adopt(&e->heap, tensor_retain(tensor), bytes, release_tensor, e->err);
}
