/* Counts what warm steps ask of the system's allocator. Each must free nothing, and allocate only the blocks that go
 * when its result is released. The linker sends the library's calls of malloc and its kin here. */
#include <stdio.h>
#include <stdlib.h>

#include "tsi.h"

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
void __real_free(void *memory);

enum { COLD_STEPS = 20, WARM_STEPS = 2000 };

static long allocated, freed;

void *__wrap_malloc(size_t size)
{
    allocated++;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    allocated++;
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    allocated++;
    return __real_realloc(memory, size);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    allocated++;
    return __real_posix_memalign(memory, alignment, size);
}

void __wrap_free(void *memory)
{
    freed += memory != NULL;
    __real_free(memory);
}

typedef struct {
    const char *path, *method;
    int64_t size; /* Of its argument `x`. */
} Case;

typedef struct {
    long allocated, freed, in_result;
    bool failed;
} Counts;

static Counts count_step(tsi_state *state, const Case *tried)
{
    static float data[] = {0.5F, -1, 2, 0.25F};
    tsi_view view = {data, TSI_DEVICE_CPU, .ndim = 1, .code = TSI_CODE_FLOAT, .bits = 32, .lanes = 1, &tried->size};
    tsi_value *arguments = tsi_put(tsi_dict(), "x", tsi_tensor(&view, NULL, NULL));
    allocated = freed = 0;
    tsi_value *result = tsi_step(state, tried->method, arguments, NULL);
    Counts counts = {allocated, freed, .failed = tsi_kind_of(result) == TSI_ERROR};
    if (counts.failed) printf("%s\n", tsi_as_string(result, NULL));
    tsi_release(result);
    counts.in_result = freed - counts.freed;
    tsi_release(arguments);
    return counts;
}

static bool check(const Case *tried)
{
    tsi_model *model = tsi_load(tried->path, NULL, NULL);
    tsi_state *state = tsi_state_new(model, NULL);
    Counts counts = {0};
    bool ok = true;
    for (int step = 0; ok && step < COLD_STEPS + WARM_STEPS; step++) {
        counts = count_step(state, tried);
        bool is_lean = counts.freed == 0 && counts.allocated == counts.in_result;
        ok = !counts.failed && (is_lean || step < COLD_STEPS);
    }
    printf("%s%s: a step allocates %ld blocks and frees %ld; its result has %ld\n", ok ? "" : "FAIL ", tried->path,
           counts.allocated, counts.freed, counts.in_result);
    tsi_state_free(state);
    tsi_unload(model);
    return ok;
}

int main(void)
{
    static const Case cases[] = {
        {"tests/library/policy.py", NULL, 4},
        {"tests/archives/stream.pt", "rarely", 3},
        {"tests/archives/traced.pt", NULL, 4},
    };
    int failures = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        failures += !check(&cases[i]);
    return failures > 0;
}
