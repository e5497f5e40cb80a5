/* dtype_agreement.h: do a job's lines infer one dtype for each tensor that they write as bare JSON?
 * JavaScript and jq write [1.0, 2.0] as [1, 2], which is int64, so lines that disagree were probably misread.
 * A place is a parameter, or a field, key or position within one. If the first line that fills a list gives its items
 * one dtype, the list as a whole is a place too. */
#pragma once

#include "schedule/task.h"

/* Start from `{0}`. */
typedef struct {
    Value places; /* A dict, from a place to its position among the sightings. */
    struct Sighting *sightings;
    size_t count, capacity;
    Text last; /* What the line before inferred. Most lines repeat it. */
} DTypeAgreement;

/* Takes the tasks in order. Task.inferred is as ConformOptions describes it. */
bool dtype_agreement_add(DTypeAgreement *agreement, const Task *task, Error *err);
void dtype_agreement_destroy(DTypeAgreement *agreement);
