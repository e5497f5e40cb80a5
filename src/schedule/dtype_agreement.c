#include "schedule/dtype_agreement.h"

#include <string.h>

#include "base/memory.h"

/* Keys that never recur would otherwise take memory for each line of the job. */
enum { MAX_PLACES = 1 << 16 };

/* The first tensor at a place. */
typedef struct Sighting {
    DType dtype;
    int64_t line, item;
    bool is_mixed; /* The place is a whole list, whose items differed in that example. */
} Sighting;

static bool remember(DTypeAgreement *agreement, Value place, Sighting sighting, Error *err)
{
    if (agreement->count == MAX_PLACES) return true;
    if (!ARRAY_RESERVE(agreement->sightings, agreement->capacity, agreement->count + 1, err) ||
        !dict_set(agreement->places.list, place, value_int((int64_t)agreement->count), err))
        return false;
    agreement->sightings[agreement->count++] = sighting;
    return true;
}

static bool refuse(const char *place, const Sighting *first, DType later, Error *err)
{
    return error_set(err,
                     "'%s' reads as %s here, but as %s %s %lld; say which is meant, as in "
                     "--dtype %.*s=%s, or write tensors in full, with \"dtype\", \"shape\" and \"data\"",
                     place, dtype_name(later), dtype_name(first->dtype), first->item > 0 ? "in example" : "on line",
                     (long long)(first->item > 0 ? first->item : first->line), (int)strcspn(place, "[."), place,
                     dtype_name(dtype_promote(first->dtype, later)));
}

static bool add_sighting(DTypeAgreement *agreement, const char *place, Sighting sighting, Error *err)
{
    Value key;
    if (!string_new(place, strlen(place), &key, err)) return false;
    const Value *position = dict_find(agreement->places.list, key);
    bool ok = position || remember(agreement, key, sighting, err);
    value_release(key);
    if (!position) return ok;

    Sighting *first = &agreement->sightings[position->i];
    if (first->dtype == sighting.dtype || first->is_mixed) return true;
    first->is_mixed = first->line == sighting.line && first->item == sighting.item;
    return first->is_mixed || refuse(place, first, sighting.dtype, err);
}

bool dtype_agreement_add(DTypeAgreement *agreement, const Task *task, Error *err)
{
    const Text *inferred = &task->inferred;
    Text *last = &agreement->last;
    if (inferred->length == 0) return true;
    if (inferred->length == last->length && memcmp(inferred->data, last->data, last->length) == 0) return true;
    if (agreement->places.kind == VALUE_NONE && !list_new(NULL, VALUE_DICT, 0, &agreement->places, err)) return false;
    for (const char *record = inferred->data; record < inferred->data + inferred->length;) {
        Sighting sighting = {.dtype = (DType)record[0], .line = task->line_number, .item = task->item_number};
        const char *place = record + 1;
        if (!add_sighting(agreement, place, sighting, err)) return false;
        record = place + strlen(place) + 1;
    }
    text_clear(last);
    text_append(last, inferred->data, inferred->length);
    return !last->failed || error_out_of_memory(err);
}

void dtype_agreement_destroy(DTypeAgreement *agreement)
{
    value_release(agreement->places);
    mem_free(agreement->sightings);
    text_free(&agreement->last);
    *agreement = (DTypeAgreement){0};
}
