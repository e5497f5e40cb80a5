/* destinations.h: the files that a command will write, none of which it may also read.
 * Files are told apart by device and inode, so links and other spellings of a path make no difference. */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "cli/options.h"

enum { MAX_DESTINATIONS = 5 }; /* --out, its job record, --stats, standard output and standard error. */

typedef struct {
    const char *name; /* Of the option or stream. */
    struct stat status;
    int stream; /* Its descriptor, or -1 for a path. */
    atomic_bool is_input;
} Destination;

typedef struct {
    Destination items[MAX_DESTINATIONS]; /* The plain files that existed when the command began. */
    int count;
    atomic_bool has_clash;
    Error clash;
} Destinations;

/* Refuses two that would overwrite each other. */
bool destinations_find(Destinations *destinations, const Options *options, Error *err);
/* Refuses an input that is one of them, and remembers the first. Several threads may call it at once. */
bool destinations_admit(Destinations *destinations, const char *path, Error *err);
bool destinations_admit_open(Destinations *destinations, int fd, const char *name, Error *err);
/* Fails if an input was refused. That ends the job, even where a reader took it for one example's fault. */
bool destinations_check(const Destinations *destinations, Error *err);
/* For when all is written. If a stream was appending to an input, cuts that file back to what it was. A refusal that
 * went there is repeated on standard output. */
void destinations_undo(const Destinations *destinations);
