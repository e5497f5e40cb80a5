/* record_format.h: what the start of a file of examples says about its format. */
#pragma once

#include "base/text.h"

typedef enum { RECORDS_UNKNOWN, RECORDS_LINES, RECORDS_ARRAY, RECORDS_FOREIGN } RecordFormat;

/* `head` has lines that end in LF or CRLF. Unless `is_final`, the answer may be RECORDS_UNKNOWN, to ask for more.
 * A foreign format gets its `name`. JSON Lines whose first lines are malformed are not foreign. */
RecordFormat record_format_detect(const Text *head, bool is_final, const char **name);
/* Whether nothing in `head` can be owed an answer yet, as a whole line may be by a writer that waits for one. */
bool record_format_can_wait(const Text *head);
