#include "interp/error_place.h"

#include <string.h>

#include "runtime/fused.h"

void error_place_add(ErrorPlace *place, const Site *site)
{
    Error *failure = place->failure;
    for (; site; site = site->caller) {
        if (!site->span.source) continue;
        if (site->span.source->is_prelude) {
            if (!place->is_placed) place->in_prelude = site->span;
        } else if (!place->is_placed) {
            if (!failure->span.source || failure->span.source->is_prelude) failure->span = site->span;
            place->is_placed = true;
        } else if (failure->caller_count < ERROR_MAX_CALLERS) {
            failure->callers[failure->caller_count++] = site->span;
        }
    }
}

/* The name of the function around a place in the prelude, which goes on to its bracket. NULL within a class. */
static const char *enclosing_function(Span span)
{
    static const char start[] = "\ndef ", other[] = "\nclass ";
    for (const char *at = span.source->text + span.start; at > span.source->text; at--) {
        if (strncmp(at, other, strlen(other)) == 0) break;
        if (strncmp(at, start, strlen(start)) == 0) return at + strlen(start);
    }
    return NULL;
}

/* A formula names itself, alone or as a step of a chain. */
static bool is_elementwise(const Node *node)
{
    return op_is_elementwise(node->op) || node->op->id == ID_ASSIGN_RESULT;
}

void error_place_name_operator(const ErrorPlace *place, const Node *failed)
{
    Error *failure = place->failure;
    if (failed->kind != NODE_OP || !failed->op->primitive || is_elementwise(failed)) return;
    bool names_one = failure->message[strcspn(failure->message, ": ")] == ':';
    if (names_one || failure->kind != ERROR_INPUT || !place->in_prelude.source) return;
    const char *name = enclosing_function(place->in_prelude);
    if (!name || name[0] == '_') return;
    int length = (int)strcspn(name, "(");
    if (strncmp(failure->message, name, length) != 0) error_prefix(failure, "%.*s", length, name);
}
