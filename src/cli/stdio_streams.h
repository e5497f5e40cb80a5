/* stdio_streams.h: the C library drops what a non-blocking descriptor will not take at once. Node.js and ssh hand
 * such descriptors to their children, and share the flag with them, so it is not ours to clear. */
#pragma once

/* Replaces `stdout` and `stderr` by streams that wait. They have no fileno. */
void stdio_streams_init(void);
