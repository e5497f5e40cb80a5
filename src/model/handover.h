/* handover.h: memory that changes owner at the end of a single call. */
#pragma once

#include "runtime/context.h"

/* As context_export, but what nothing else refers to gives up its memory. The caller releases `host` in any case. */
bool handover_result(Context *ctx, Value value, Value *host, Error *err);
/* Gives a state its own copy of whatever it has kept of an argument, whose memory is only lent for the call. */
bool handover_kept(Context *ctx, Value imported, Error *err);
