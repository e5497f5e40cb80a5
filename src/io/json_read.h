/* json_read.h: from JSON to a host value of a given static type. */
#pragma once

#include "io/conform.h"
#include "io/json.h"

bool json_read_value(const json_t *json, const Type *type, const ConformOptions *options, Value *result, Error *err);
/* The type that it has as itself: see infer.h. A path is known by its extension. */
const Type *json_infer_type(const json_t *json, const ConformOptions *options, Arena *arena, Error *err);
bool json_read_shape(const json_t *json, Layout *shape, Error *err);
