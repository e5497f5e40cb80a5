#include "model/dtype_agreement.h"

#include <string.h>

#include "base/memory.h"

/* Keys that never recur would otherwise take memory for each line of the job. */
enum { MAX_PLACES = 1 << 16 };

/* The first tensor at a place. */
typedef struct Sighting {
    DType dtype;
    int64_t line, example; /* The items of a JSON array may share a line. */
    bool is_mixed;         /* The place is a whole list, whose items differed in that example. */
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

static bool refuse(const char *place, const Sighting *first, const Sighting *later, const char *name, Error *err)
{
    return error_set(err,
                     "%s:%lld: '%s' reads as %s here, but as %s on line %lld; say which is meant, as in "
                     "--dtype %.*s=%s, or write tensors in full, with \"dtype\", \"shape\" and \"data\"",
                     name, (long long)later->line, place, dtype_name(later->dtype), dtype_name(first->dtype),
                     (long long)first->line, (int)strcspn(place, "[."), place,
                     dtype_name(dtype_promote(first->dtype, later->dtype)));
}

static bool add_sighting(DTypeAgreement *agreement, const char *place, Sighting sighting, const char *name, Error *err)
{
    Value key;
    if (!string_new(place, strlen(place), &key, err)) return false;
    const Value *position = dict_find(agreement->places.list, key);
    bool ok = position || remember(agreement, key, sighting, err);
    value_release(key);
    if (!position) return ok;

    Sighting *first = &agreement->sightings[position->i];
    if (first->dtype == sighting.dtype || first->is_mixed) return true;
    first->is_mixed = first->example == sighting.example;
    return first->is_mixed || refuse(place, first, &sighting, name, err);
}

bool dtype_agreement_add(DTypeAgreement *agreement, const Text *inferred, const char *name, int64_t line, Error *err)
{
    Text *last = &agreement->last;
    if (inferred->length == 0) return true;
    if (inferred->length == last->length && memcmp(inferred->data, last->data, last->length) == 0) return true;
    if (agreement->places.kind == VALUE_NONE && !list_new(NULL, VALUE_DICT, 0, &agreement->places, err)) return false;
    agreement->examples++;
    for (const char *record = inferred->data; record < inferred->data + inferred->length;) {
        Sighting sighting = {.dtype = (DType)record[0], .line = line, .example = agreement->examples};
        const char *place = record + 1;
        if (!add_sighting(agreement, place, sighting, name, err)) return false;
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
