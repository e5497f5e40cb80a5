#include "io/state_dict.h"

#include <string.h>

#include "base/memory.h"
#include "io/host_tensor.h"

enum { MAX_NESTING = 8, MAX_LISTED = 12, MAX_LISTED_KEY_BYTES = 40 };

static bool as_mapping(Value value, Mapping *mapping)
{
    static const List empty = {0};
    Value entries = value.kind == VALUE_DICT ? value : record_part(value, RECORD_ENTRIES);
    if (entries.kind == VALUE_DICT) {
        *mapping = (Mapping){.list = entries.list, .count = entries.list->count / 2};
        return true;
    }
    Value pairs = tuple_item(record_part(value, RECORD_ARGUMENTS), 0);
    const List *list = pairs.kind == VALUE_LIST ? pairs.list : &empty;
    *mapping = (Mapping){.list = list, .has_pairs = true, .count = list->count};
    return strcmp(record_name(value), "collections.OrderedDict") == 0;
}

Value mapping_entry(const Mapping *mapping, size_t position, const String **key)
{
    const Value *entry = &mapping->list->items[mapping->has_pairs ? position : 2 * position];
    *key = NULL;
    if (mapping->has_pairs) {
        if ((entry->kind != VALUE_LIST && entry->kind != VALUE_TUPLE) || entry->list->count != 2) return value_none();
        entry = entry->list->items;
    }
    if (entry[0].kind == VALUE_STRING) *key = entry[0].string;
    return entry[1];
}

static bool has_key(const Mapping *mapping, const char *wanted)
{
    for (size_t i = 0; i < mapping->count; i++) {
        const String *key;
        mapping_entry(mapping, i, &key);
        if (key && strcmp(key->bytes, wanted) == 0) return true;
    }
    return false;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool record_is_tensor(Value value)
{
    const char *name = record_name(value);
    return record_part(value, RECORD_ARGUMENTS).kind == VALUE_TUPLE &&
           (starts_with(name, "torch._utils._rebuild_") || starts_with(name, "torch._tensor._rebuild_") ||
            starts_with(name, "torch.tensor._rebuild_") || strcmp(name, "torch.nn.parameter.Parameter") == 0);
}

static bool is_usual_name(const String *key)
{
    static const char *const names[] = {"state_dict", "model", "model_state_dict", "model_state", "model_dict",
                                        "module",     "net",   "net_state_dict",   "network",     "weights"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(key->bytes, names[i]) == 0) return true;
    }
    return false;
}

/* What a module's get_extra_state() gave is part of the state dict, whatever it holds. */
static bool is_extra_state(const String *key)
{
    static const char SUFFIX[] = "_extra_state";
    return key->length >= strlen(SUFFIX) && strcmp(key->bytes + key->length - strlen(SUFFIX), SUFFIX) == 0;
}

typedef enum { HOLDS_NOTHING, HOLDS_TENSOR, HOLDS_WEIGHTS /* A dict, with them at any depth. */, HOLDS_MODULE } Holding;

typedef struct {
    Value known; /* A Holding for each dict seen, by its address, since a pickle may share one any number of times. */
    Error *err;
} Search;

static bool classify(Search *search, Value value, int depth, Holding *holding);

static bool classify_mapping(Search *search, const Mapping *mapping, int depth, Holding *holding)
{
    if (has_key(mapping, "param_groups")) return true; /* An optimiser's. */
    for (size_t i = 0; i < mapping->count && *holding == HOLDS_NOTHING; i++) {
        const String *key;
        Value item = mapping_entry(mapping, i, &key);
        Holding inner = HOLDS_NOTHING;
        if (key && !classify(search, item, depth + 1, &inner)) return false;
        if (inner != HOLDS_NOTHING) *holding = HOLDS_WEIGHTS;
    }
    return true;
}

static bool classify(Search *search, Value value, int depth, Holding *holding)
{
    *holding = record_is_tensor(value) ? HOLDS_TENSOR : HOLDS_NOTHING;
    if (*holding == HOLDS_TENSOR || depth > MAX_NESTING) return true;
    Mapping mapping;
    bool is_mapping = as_mapping(value, &mapping);
    if (!is_mapping && !as_mapping(record_part(value, RECORD_STATE), &mapping)) return true;
    /* The lowest bit tells a dict that is an object's attributes from the same dict as a value. */
    Value address = value_int((int64_t)(uintptr_t)mapping.list | is_mapping);
    const Value *known = dict_find(search->known.list, address);
    if (known) {
        *holding = (Holding)known->i;
        return true;
    }
    if (!is_mapping && has_key(&mapping, "_modules")) *holding = HOLDS_MODULE;
    if (is_mapping && !classify_mapping(search, &mapping, depth, holding)) return false;
    return dict_set(search->known.list, address, value_int(*holding), search->err);
}

typedef struct {
    size_t count;
    const String *key; /* Of the last. */
    Value value;
} Candidates;

typedef struct {
    size_t tensors;
    Candidates usual, all;
} Survey;

static void add_candidate(Candidates *candidates, const String *key, Value value)
{
    if (candidates->count > 0 && candidates->value.list == value.list) return;
    *candidates = (Candidates){candidates->count + 1, key, value};
}

static bool survey_mapping(Search *search, const Mapping *mapping, Survey *survey)
{
    *survey = (Survey){0};
    for (size_t i = 0; i < mapping->count; i++) {
        const String *key;
        Value item = mapping_entry(mapping, i, &key);
        Holding holding = HOLDS_NOTHING;
        if (key && !classify(search, item, 1, &holding)) return false;
        if (holding == HOLDS_TENSOR) survey->tensors++;
        if (holding < HOLDS_WEIGHTS || is_extra_state(key)) continue;
        add_candidate(&survey->all, key, item);
        if (holding == HOLDS_WEIGHTS && is_usual_name(key)) add_candidate(&survey->usual, key, item);
    }
    return true;
}

static void write_key(const String *key, Text *out)
{
    size_t shown = utf8_valid_length(key->bytes, min_i64((int64_t)key->length, MAX_LISTED_KEY_BYTES));
    text_printf(out, "'%.*s%s'", (int)shown, key->bytes, shown < key->length ? "..." : "");
}

static const char *describe(Value value)
{
    const char *name = record_name(value);
    if (record_is_tensor(value)) return "Tensor";
    if (starts_with(name, "numpy.")) return "NumPy";
    return name[0] ? name : kind_name(value);
}

static bool write_entries(Search *search, const Mapping *mapping, Text *out)
{
    for (size_t i = 0; i < mapping->count && i < MAX_LISTED; i++) {
        const String *key;
        Value item = mapping_entry(mapping, i, &key);
        Holding holding;
        if (!classify(search, item, 1, &holding)) return false;
        if (i > 0) text_puts(out, ", ");
        if (key) write_key(key, out);
        text_printf(out, "%s (%s)", key ? "" : "a key that is no string",
                    holding == HOLDS_WEIGHTS ? "a dict of tensors" : describe(item));
    }
    if (mapping->count > MAX_LISTED) text_printf(out, " and %zu more", mapping->count - MAX_LISTED);
    return true;
}

/* `place` is how Python would reach the mapping. */
static bool refuse_mapping(Search *search, const Mapping *mapping, const Survey *survey, const char *place)
{
    Text entries = {0};
    if (write_entries(search, mapping, &entries)) {
        if (survey->all.count > 0) {
            error_set(search->err,
                      "it is not plain which weights are meant; in Python, save those alone with "
                      "torch.save(%s[KEY], PATH). Here %s holds %s",
                      place, place, text_string(&entries));
        } else {
            error_set(search->err, "it holds no named tensors, only %s", text_string(&entries));
        }
    }
    text_free(&entries);
    return false;
}

static bool refuse_value(Search *search, Value value, const char *place)
{
    Holding holding;
    if (!classify(search, value, 0, &holding)) return false;
    if (holding != HOLDS_MODULE)
        return error_set(search->err, "it holds neither a dict of tensors nor a tensor, but %s", describe(value));
    return error_set(search->err,
                     "it holds a whole pickled model (%s), which only Python can rebuild; there, run "
                     "checkpoint = torch.load(FILE, weights_only=False), then torch.save(%s.state_dict(), PATH)",
                     record_name(value), place);
}

static bool descend(Search *search, Value value, Text *place, Mapping *found)
{
    for (int depth = 0; depth <= MAX_NESTING; depth++) {
        Survey survey;
        if (!as_mapping(value, found)) return refuse_value(search, value, text_string(place));
        if (!survey_mapping(search, found, &survey)) return false;
        if (survey.all.count == 0 && (survey.tensors > 0 || found->count == 0)) return true;
        /* Beside loose tensors, only a usual name marks a dict as the weights. */
        const Candidates *best = survey.usual.count > 0 || survey.tensors > 0 ? &survey.usual : &survey.all;
        if (best->count != 1) return refuse_mapping(search, found, &survey, text_string(place));
        text_putc(place, '[');
        write_key(best->key, place);
        text_putc(place, ']');
        value = best->value;
    }
    return error_set(search->err, "its dicts are nested more than %d deep", MAX_NESTING);
}

bool state_dict_find(Value root, Mapping *found, Error *err)
{
    Search search = {.known = value_none(), .err = err};
    Text place = {0};
    text_puts(&place, "checkpoint");
    bool ok = list_new(NULL, VALUE_DICT, 0, &search.known, err) && descend(&search, root, &place, found);
    text_free(&place);
    value_release(search.known);
    return ok;
}

static bool all_have_at(const List *dict, size_t offset, const char *prefix)
{
    for (size_t i = 0; i < dict->count; i += 2) {
        if (!starts_with(dict->items[i].string->bytes + offset, prefix)) return false;
    }
    return dict->count > 0;
}

/* Wrappers may be around one another, in any order. */
static size_t wrapping_length(const List *dict)
{
    static const char PARALLEL[] = "module.", COMPILED[] = "_orig_mod.";
    for (size_t length = 0;;) {
        if (all_have_at(dict, length, PARALLEL)) {
            length += strlen(PARALLEL);
        } else if (all_have_at(dict, length, COMPILED)) {
            length += strlen(COMPILED);
        } else {
            return length;
        }
    }
}

bool state_dict_unwrap(Value *dict, Error *err)
{
    const List *wrapped = dict->list;
    size_t length = wrapping_length(wrapped);
    if (length == 0) return true;
    Value plain;
    if (!list_new(NULL, VALUE_DICT, wrapped->count, &plain, err)) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < wrapped->count; i += 2) {
        const String *key = wrapped->items[i].string;
        ok = tensor_dict_add(plain.list, key->bytes + length, key->length - length, wrapped->items[i + 1].tensor, err);
    }
    value_release(ok ? *dict : plain);
    if (ok) *dict = plain;
    return ok;
}
