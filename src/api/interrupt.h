/* interrupt.h: from SIGINT to the flag that a running call looks at. */
#pragma once

#include <stdbool.h>

/* Until interrupt_unwatch, and no later, the signal runs the host's handler and then sets the flag.
 * False, with nothing to undo, if the host has no handler or another flag is being watched. */
bool interrupt_watch(_Atomic bool *flag);
void interrupt_unwatch(void);
void interrupt_after_fork(void); /* For the child, where no call is running. */
