/* A small dict is searched in order. A larger one gets an open-addressed table of entry numbers at its first lookup. */
#include "runtime/value/dict.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_UNINDEXED = 8 };

/* An entry's neighbours in order of insertion. The first and the last are neighbours too. */
typedef struct {
    uint32_t previous, next;
} Link;

typedef struct DictIndex {
    size_t mask;
    size_t covered;   /* The entries before this one are in the table. */
    Link *links;      /* By entry, behind the slots; NULL until an entry is removed. */
    uint32_t first;   /* With links, the oldest entry, */
    size_t walked;    /* and the steps taken along them to find positions. */
    uint32_t slots[]; /* One more than an entry's number, or 0 if free. At most half are taken. */
} DictIndex;

/* The int that a number equals exactly, if there is one. */
static bool as_integer(Value number, int64_t *integer)
{
    if (number.kind != VALUE_FLOAT) {
        *integer = number.i;
        return true;
    }
    if (!(number.f >= -0x1p63 && number.f < 0x1p63)) return false;
    *integer = (int64_t)number.f;
    return (double)*integer == number.f;
}

/* A complex number with no imaginary part is the same key as its real part. */
static Value real_if_possible(Value key)
{
    return key.kind == VALUE_COMPLEX && key.number->parts[1] == 0 ? value_float(key.number->parts[0]) : key;
}

uint64_t dict_hash(Value key)
{
    int64_t integer;
    if (key.kind == VALUE_COMPLEX)
        return dict_hash(value_float(key.number->parts[0])) + 1000003 * dict_hash(value_float(key.number->parts[1]));
    if (key.kind == VALUE_STRING) return key.string->hash;
    if (key.kind == VALUE_NONE) return 0;
    if (key.kind == VALUE_ENUM) return key.member;
    return is_number(key) && as_integer(key, &integer) ? integer : key.i;
}

static bool same_key(Value a, Value b)
{
    int64_t x, y;
    a = real_if_possible(a);
    b = real_if_possible(b);
    if (a.kind == VALUE_COMPLEX && b.kind == VALUE_COMPLEX) return complex_equal(a, b);
    if (is_number(a) && is_number(b) && as_integer(a, &x) && as_integer(b, &y)) return x == y;
    if (a.kind == VALUE_STRING && b.kind == VALUE_STRING && a.string->hash != b.string->hash) return false;
    return value_identical(a, b);
}

/* Mixes all bits in, since keys are often multiples of a power of two. */
static size_t home_slot(const DictIndex *index, Value key)
{
    uint64_t hash = dict_hash(key);
    hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15u;
    hash = (hash ^ (hash >> 29)) * 0x9E3779B97F4A7C15u;
    return (hash >> 32) & index->mask;
}

static Value *entry_in(const List *dict, size_t slot)
{
    return &dict->items[2 * (size_t)(dict->index->slots[slot] - 1)];
}

static bool has_links(const List *dict)
{
    return dict->index && dict->index->links;
}

static void drop_index(List *dict)
{
    mem_free(dict->index);
    dict->index = NULL;
}

static void swap_entries(List *dict, size_t a, size_t b)
{
    Value entry[2];
    memcpy(entry, &dict->items[2 * a], sizeof entry);
    memcpy(&dict->items[2 * a], &dict->items[2 * b], sizeof entry);
    memcpy(&dict->items[2 * b], entry, sizeof entry);
}

void dict_order(List *dict)
{
    if (!has_links(dict)) return;
    DictIndex *index = dict->index;
    /* From here on, `previous` is the entry's position. Entries that are not covered yet are the newest. */
    Link *links = index->links;
    for (uint32_t position = 0, entry = index->first; position < index->covered; position++) {
        links[entry].previous = position;
        entry = links[entry].next;
    }
    for (size_t entry = 0; entry < index->covered; entry++) {
        for (uint32_t position; (position = links[entry].previous) != entry;) {
            swap_entries(dict, entry, position);
            links[entry].previous = links[position].previous;
            links[position].previous = position;
        }
    }
    drop_index(dict);
}

/* False if the value is nested too deeply for anything to read it. */
static bool order_within(Value value, int example, int depth)
{
    value = value_for(value, example);
    if (value.kind < VALUE_TUPLE) return true;
    if (depth > MAX_VALUE_DEPTH) return false;
    if (value.kind == VALUE_DICT) dict_order(value.list);
    for (size_t i = 0; i < value.list->count; i++) {
        Value item = value.list->items[i];
        if (item.kind >= VALUE_LANES && !order_within(item, example, depth + 1)) return false;
    }
    return true;
}

void value_order_dicts(Value value, int example)
{
    order_within(value, example, 0);
}

static bool make_index(List *dict, bool with_links)
{
    dict_order(dict);
    drop_index(dict);
    size_t size = 32;
    while (size < 3 * dict_length(dict))
        size *= 2;
    if (size > UINT32_MAX) return false;
    Error ignored;
    size_t bytes = sizeof(DictIndex) + size * sizeof(uint32_t) + (with_links ? size / 2 * sizeof(Link) : 0);
    DictIndex *index = dict->index = mem_zeroed(1, bytes, &ignored);
    if (!index) return false;
    index->mask = size - 1;
    if (with_links) index->links = (Link *)(index->slots + size);
    return true;
}

static void link_as_newest(DictIndex *index, uint32_t entry)
{
    Link *links = index->links;
    if (entry == 0) index->first = links[0].previous = 0;
    uint32_t last = links[index->first].previous;
    links[entry] = (Link){last, index->first};
    links[last].next = links[index->first].previous = entry;
}

/* Brings the table up to date. Without memory for one, lookups are merely slow. */
static bool update_index(List *dict)
{
    size_t length = dict_length(dict);
    if ((!dict->index || 2 * length > dict->index->mask) && !make_index(dict, false)) return false;
    DictIndex *index = dict->index;
    while (index->covered < length) {
        size_t slot = home_slot(index, dict->items[2 * index->covered]);
        while (index->slots[slot])
            slot = (slot + 1) & index->mask;
        if (index->links) link_as_newest(index, index->covered);
        index->slots[slot] = ++index->covered;
    }
    return true;
}

Value *dict_find(const List *dict, Value key)
{
    /* The table is a cache, and no other thread sees this dict. */
    if (dict_length(dict) <= MAX_UNINDEXED || !update_index((List *)dict)) {
        for (size_t i = 0; i < dict->count; i += 2) {
            if (same_key(dict->items[i], key)) return &dict->items[i + 1];
        }
        return NULL;
    }
    const DictIndex *index = dict->index;
    for (size_t slot = home_slot(index, key); index->slots[slot]; slot = (slot + 1) & index->mask) {
        Value *entry = entry_in(dict, slot);
        if (same_key(entry[0], key)) return &entry[1];
    }
    return NULL;
}

bool dict_set(List *dict, Value key, Value value, Error *err)
{
    Value *place = dict_find(dict, key);
    if (place) {
        Value old = *place;
        *place = value_retain(value);
        value_release(old);
        return true;
    }
    if (!list_push(dict, key, err)) return false;
    if (list_push(dict, value, err)) return true;
    value_release(dict->items[--dict->count]);
    return false;
}

Value *dict_entry(List *dict, size_t position)
{
    if (has_links(dict)) update_index(dict);
    if (!has_links(dict)) return &dict->items[2 * position];
    DictIndex *index = dict->index;
    bool forwards = position <= index->covered / 2;
    size_t steps = forwards ? position : index->covered - position;
    index->walked += steps;
    if (index->walked > index->covered) { /* By now, ordering it would have been cheaper. */
        dict_order(dict);
        return &dict->items[2 * position];
    }
    size_t entry = index->first;
    while (steps-- > 0)
        entry = forwards ? index->links[entry].next : index->links[entry].previous;
    return &dict->items[2 * entry];
}

static size_t slot_of(const List *dict, size_t entry)
{
    const DictIndex *index = dict->index;
    size_t slot = home_slot(index, dict->items[2 * entry]);
    while (index->slots[slot] != entry + 1)
        slot = (slot + 1) & index->mask;
    return slot;
}

/* Moves back any later slot that a search could no longer reach. */
static void free_slot(List *dict, size_t hole)
{
    DictIndex *index = dict->index;
    size_t mask = index->mask;
    for (size_t slot = (hole + 1) & mask; index->slots[slot]; slot = (slot + 1) & mask) {
        size_t home = home_slot(index, *entry_in(dict, slot));
        if (((slot - home) & mask) < ((slot - hole) & mask)) continue;
        index->slots[hole] = index->slots[slot];
        hole = slot;
    }
    index->slots[hole] = 0;
}

/* Takes an entry out of the table, and moves the last one to its place. */
static void remove_linked(List *dict, uint32_t entry)
{
    DictIndex *index = dict->index;
    Link *links = index->links;
    free_slot(dict, slot_of(dict, entry));
    links[links[entry].previous].next = links[entry].next;
    links[links[entry].next].previous = links[entry].previous;
    if (index->first == entry) index->first = links[entry].next;

    uint32_t last = --index->covered;
    if (entry == last) return;
    index->slots[slot_of(dict, last)] = entry + 1;
    memcpy(&dict->items[2 * (size_t)entry], &dict->items[2 * (size_t)last], 2 * sizeof(Value));
    links[links[last].previous].next = entry;
    links[links[last].next].previous = entry;
    links[entry] = links[last];
    if (index->first == last) index->first = entry;
}

bool dict_remove(List *dict, Value *place)
{
    Value key = place[-1], value = *place;
    size_t entry = (size_t)(place - dict->items) / 2;
    /* A table with links was brought up to date when `place` was found, so no entry moves before it is removed. */
    if (!has_links(dict) && dict_length(dict) > MAX_UNINDEXED) make_index(dict, true);
    if (has_links(dict) && update_index(dict)) {
        remove_linked(dict, entry);
    } else {
        drop_index(dict);
        memmove(place - 1, place + 1, (dict->count - 2 * entry - 2) * sizeof *place);
    }
    dict->count -= 2;
    if (dict_length(dict) <= MAX_UNINDEXED) dict_order(dict);
    value_release(key);
    value_release(value);
    return has_links(dict);
}

void dict_clear(List *dict)
{
    drop_index(dict);
    while (dict->count > 0)
        value_release(dict->items[--dict->count]);
}
