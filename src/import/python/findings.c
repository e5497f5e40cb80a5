/* Some decisions depend on code that comes later: whether a list will get a float, or an object be put in such a list.
 * So an entry is compiled in rounds. Each records what it finds out, and the first that finds nothing new is kept. */
#include "import/python/evaluator.h"

Place place_within(Place outer, uint64_t part)
{
    Place mixed = (outer ^ part) * 0x9e3779b97f4a7c15u;
    return (mixed ^ mixed >> 29) | 1;
}

static const void *key_of(Place place)
{
    return (const void *)(uintptr_t)place; // NOLINT: it is only compared.
}

Finding *finding_at(const Evaluator *e, Place place)
{
    size_t address;
    bool exists = place && address_map_find(&e->findings, key_of(place), &address);
    return exists ? (Finding *)address : NULL; // NOLINT: the map holds numbers.
}

Finding *finding_declare(Evaluator *e, Place place)
{
    Finding *finding = finding_at(e, place);
    if (finding) return finding;
    finding = arena_alloc(e->arena, 1, sizeof *finding, e->err);
    return finding && address_map_put(&e->findings, key_of(place), (size_t)finding, e->err) ? finding : NULL;
}

bool finding_holds(const Evaluator *e, Place place)
{
    const Finding *finding = finding_at(e, place);
    return finding && finding->holds;
}

bool finding_affirm(Evaluator *e, Place place)
{
    Finding *finding = finding_declare(e, place);
    if (!finding) return false;
    e->is_stale |= !finding->holds;
    finding->holds = true;
    return true;
}

bool finding_widen(Evaluator *e, Place place, const Type *type)
{
    Finding *finding = type ? finding_declare(e, place) : NULL;
    if (finding && finding->type) type = type_join(e, finding->type, type);
    if (!finding || !type) return false;
    e->is_stale |= !finding->type || !types_same(finding->type, type);
    finding->type = type;
    return true;
}
