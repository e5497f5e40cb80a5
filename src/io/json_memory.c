#include "io/json_memory.h"

#include <jansson.h>
#include <pthread.h>

/* Jansson has one allocator for the process, and passes it no context. These two are set once. */
static json_malloc_t earlier_malloc;
static json_free_t earlier_free;
static _Thread_local JsonMemory *watched;

static void *watching_malloc(size_t size)
{
    JsonMemory *memory = watched;
    if (memory && memory->ran_out) return NULL;
    void *block = earlier_malloc(size);
    if (memory && !block) memory->ran_out = true;
    return block;
}

static void install(void)
{
    json_get_alloc_funcs(&earlier_malloc, &earlier_free);
    json_set_alloc_funcs(watching_malloc, earlier_free);
}

/* Jansson may outlive this library. */
__attribute__((destructor)) static void uninstall(void)
{
    json_malloc_t current;
    json_get_alloc_funcs(&current, NULL);
    if (current == watching_malloc) json_set_alloc_funcs(earlier_malloc, earlier_free);
}

void json_memory_begin(JsonMemory *memory)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
    *memory = (JsonMemory){0};
    watched = memory;
}

void json_memory_end(void)
{
    watched = NULL;
}
