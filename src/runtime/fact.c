#include "runtime/fact.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "runtime/tensor/placeholder.h"

enum { MAX_DEPTH = 4 };

TensorFact tensor_fact_new(int dtype, int rank)
{
    TensorFact tensor = {.dtype = dtype, .rank = rank >= 0 && rank <= FACT_MAX_RANK ? rank : UNKNOWN};
    for (int d = 0; d < FACT_MAX_RANK; d++)
        tensor.size[d] = UNKNOWN;
    return tensor;
}

TensorFact tensor_fact_of(Fact fact)
{
    return fact.kind == FACT_TENSOR ? fact.tensor : tensor_fact_new(UNKNOWN, UNKNOWN);
}

TensorFact tensor_fact_join(TensorFact a, TensorFact b)
{
    TensorFact both = tensor_fact_new(a.dtype == b.dtype ? a.dtype : UNKNOWN, a.rank == b.rank ? a.rank : UNKNOWN);
    for (int d = 0; d < both.rank; d++) {
        if (a.size[d] == b.size[d]) both.size[d] = a.size[d];
    }
    return both;
}

bool tensor_fact_equal(TensorFact a, TensorFact b)
{
    if (a.dtype != b.dtype || a.rank != b.rank) return false;
    return a.rank <= 0 || memcmp(a.size, b.size, a.rank * sizeof *a.size) == 0;
}

int32_t size_fact(int64_t size)
{
    return size >= 0 && size <= INT32_MAX ? (int32_t)size : UNKNOWN;
}

ContainerFact *container_fact_new(Arena *arena, ValueKind kind, int count, Error *err)
{
    ContainerFact *container = arena_alloc(arena, 1, sizeof *container + max_i64(count, 0) * sizeof(Fact), err);
    if (container) *container = (ContainerFact){.kind = kind, .count = count, .items = (Fact *)(container + 1)};
    return container;
}

static int compare_keys(const void *left, const void *right)
{
    const String *a = (*(const Fact *const *)left)->constant.string,
                 *b = (*(const Fact *const *)right)->constant.string;
    if (a->length != b->length) return a->length < b->length ? -1 : 1;
    return memcmp(a->bytes, b->bytes, a->length);
}

const Fact *dict_fact_find(const ContainerFact *dict, const String *key)
{
    const Fact *wanted = &(Fact){FACT_CONSTANT, .constant = {VALUE_STRING, .string = (String *)key}};
    const Fact **found = bsearch(&wanted, dict->keys, dict->count / 2, sizeof *dict->keys, compare_keys);
    return found ? *found + 1 : NULL;
}

static Fact describe_tensor(const Tensor *tensor, bool with_sizes)
{
    if (tensor_is_placeholder(tensor) || tensor->components) return fact_any();
    TensorFact fact = tensor_fact_new((int)tensor->dtype, tensor->rank);
    for (int d = 0; with_sizes && d < fact.rank; d++)
        fact.size[d] = size_fact(tensor->shape[d]);
    return fact_tensor(fact);
}

/* A list that starts with a number or with text is taken to hold no tensor. */
static bool is_worth_describing(Value container)
{
    const List *list = container.list;
    if (container.kind == VALUE_OBJECT && !list->type) return false; /* A module's cell. */
    if (container.kind != VALUE_LIST && container.kind != VALUE_DICT) return list->count <= FACT_MAX_ITEMS;
    if (list->count == 0 || list->count > FACT_MAX_ITEMS) return false;
    if (container.kind == VALUE_LIST) return list->items[0].kind >= VALUE_TENSOR;
    for (size_t i = 0; i < list->count; i += 2) {
        if (list->items[i].kind != VALUE_STRING) return false;
    }
    return list->items[1].kind >= VALUE_TENSOR;
}

/* A list of any length, whose items are tensors. */
static bool describe_alike(Arena *arena, const List *list, Fact *fact, Error *err)
{
    TensorFact each = tensor_fact_new(UNKNOWN, UNKNOWN);
    for (size_t i = 0; i < list->count; i++) {
        Fact item = list->items[i].kind == VALUE_TENSOR ? describe_tensor(list->items[i].tensor, false) : fact_any();
        if (item.kind != FACT_TENSOR) return true;
        each = i == 0 ? item.tensor : tensor_fact_join(each, item.tensor);
    }
    ContainerFact *container = container_fact_new(arena, VALUE_LIST, UNKNOWN, err);
    if (!container) return false;
    container->each = fact_tensor(each);
    *fact = fact_container(container);
    return true;
}

static bool describe_keys(Arena *arena, const List *list, ContainerFact *dict, Error *err)
{
    dict->keys = arena_raw(arena, list->count / 2, sizeof *dict->keys, err);
    if (!dict->keys) return false;
    for (size_t i = 0; i < list->count; i += 2) {
        const String *key = list->items[i].string;
        dict->items[i].kind = FACT_CONSTANT;
        if (!string_constant(arena, key->bytes, key->length, &dict->items[i].constant, err)) return false;
        dict->keys[i / 2] = &dict->items[i];
    }
    qsort(dict->keys, list->count / 2, sizeof *dict->keys, compare_keys);
    return true;
}

/* `room` counts down the items, of which containers that share their parts could show very many. */
static bool describe(Arena *arena, Value value, bool with_sizes, int depth, int64_t *room, Fact *fact, Error *err)
{
    *fact = value.kind == VALUE_NONE ? fact_constant(value) : fact_any();
    if (value.kind == VALUE_TENSOR) *fact = describe_tensor(value.tensor, with_sizes);
    if (value.kind < VALUE_TUPLE || depth == MAX_DEPTH || *room < 0 || !is_worth_describing(value)) return true;
    const List *list = value.list;
    *room -= (int64_t)list->count;
    if (value.kind == VALUE_LIST && !with_sizes) return describe_alike(arena, list, fact, err);
    ContainerFact *container = container_fact_new(arena, value.kind, (int)list->count, err);
    if (!container) return false;
    container->type = list->type;
    *fact = fact_container(container);
    for (size_t i = 0; i < list->count; i++) {
        if (!describe(arena, list->items[i], with_sizes, depth + 1, room, &container->items[i], err)) return false;
    }
    return value.kind != VALUE_DICT || describe_keys(arena, list, container, err);
}

bool fact_describe(Arena *arena, Value value, bool with_sizes, Fact *fact, Error *err)
{
    int64_t room = 4 * (int64_t)FACT_MAX_ITEMS;
    return describe(arena, value, with_sizes, 0, &room, fact, err);
}

static bool container_covers(const ContainerFact *container, const List *list)
{
    if (container->type != list->type || (container->count != UNKNOWN && (size_t)container->count != list->count))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        if (!fact_covers(container->count == UNKNOWN ? container->each : container->items[i], list->items[i]))
            return false;
    }
    return true;
}

bool fact_covers(Fact fact, Value value)
{
    if (fact.kind == FACT_CONSTANT) return value_identical(fact.constant, value);
    if (fact.kind == FACT_CONTAINER)
        return value.kind == fact.container->kind && container_covers(fact.container, value.list);
    if (fact.kind != FACT_TENSOR) return true;
    Fact given = value.kind == VALUE_TENSOR ? describe_tensor(value.tensor, true) : fact_any();
    return given.kind == FACT_TENSOR && tensor_fact_equal(tensor_fact_join(fact.tensor, given.tensor), fact.tensor);
}
