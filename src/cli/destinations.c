#include "cli/destinations.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/job_record.h"
#include "cli/likely_inputs.h"
#include "io/file.h"

static void add(Destinations *destinations, const char *name, const struct stat *status, int stream)
{
    if (S_ISREG(status->st_mode))
        destinations->items[destinations->count++] = (Destination){name, *status, stream, false};
}

static void add_path(Destinations *destinations, const char *name, const char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0) add(destinations, name, &status, -1);
}

static void add_stream(Destinations *destinations, const char *name, int fd)
{
    struct stat status;
    if (fstat(fd, &status) == 0) add(destinations, name, &status, fd);
}

static bool check_stats(const char *stats, const char *out, const char *record, Error *err)
{
    if (!stats || path_is_special(stats)) return true;
    if (path_same_file(stats, out ? out : "/dev/stdout"))
        return error_set(err, "--stats would overwrite %s, which takes the results", stats);
    if (record && path_same_file(stats, record))
        return error_set(err, "--stats would overwrite %s, which is the record of this job", stats);
    return path_check_writable(stats, err);
}

/* Marks each destination that is this file, and returns the first. */
static const Destination *mark_input(Destinations *destinations, const struct stat *input)
{
    const Destination *first = NULL;
    for (int i = 0; i < destinations->count; i++) {
        Destination *destination = &destinations->items[i];
        if (!file_is_same(&destination->status, input)) continue;
        destination->is_input = true;
        if (!first) first = destination;
    }
    return first;
}

static bool remember_clash(Destinations *destinations, const Error *err)
{
    if (!atomic_exchange(&destinations->has_clash, true)) destinations->clash = *err;
    return false;
}

/* Any message would damage such a file, and one may come before the job has seen that it is an input. */
static bool check_standard_error(Destinations *destinations, Error *err)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0 || check_holds_no_tensors("/dev/stderr", "standard error", err)) return true;
    mark_input(destinations, &status);
    return remember_clash(destinations, err);
}

bool destinations_find(Destinations *destinations, const Options *options, Error *err)
{
    const char *out = options_out_path(options);
    Text record = {0};
    if (job_record_is_due(options)) job_record_path(out, &record);
    add_path(destinations, "--out", out);
    add_path(destinations, "the job record beside --out", record.data);
    add_path(destinations, "--stats", options->stats);
    add_stream(destinations, "standard output", STDOUT_FILENO);
    add_stream(destinations, "standard error", STDERR_FILENO);
    bool ok = check_standard_error(destinations, err) &&
              (record.failed ? error_out_of_memory(err) : check_stats(options->stats, out, record.data, err));
    text_free(&record);
    return ok;
}

static bool admit(Destinations *destinations, const struct stat *input, const char *name, Error *err)
{
    const Destination *destination = mark_input(destinations, input);
    if (!destination) return true;
    error_set(err, "%s would write to %s, which is an input of this job", destination->name, name);
    return remember_clash(destinations, err);
}

bool destinations_admit(Destinations *destinations, const char *path, Error *err)
{
    struct stat status;
    return destinations->count == 0 || stat(path, &status) != 0 || admit(destinations, &status, path, err);
}

bool destinations_admit_open(Destinations *destinations, int fd, const char *name, Error *err)
{
    struct stat status;
    return fstat(fd, &status) != 0 || admit(destinations, &status, name, err);
}

bool destinations_check(const Destinations *destinations, Error *err)
{
    if (destinations->has_clash) *err = destinations->clash;
    return !destinations->has_clash;
}

void destinations_undo(const Destinations *destinations)
{
    bool is_cut[STDERR_FILENO + 1] = {0};
    for (int i = 0; i < destinations->count; i++) {
        const Destination *destination = &destinations->items[i];
        off_t size = destination->status.st_size;
        if (destination->stream < 0 || !destination->is_input || size == 0) continue;
        fflush(stdout);
        is_cut[destination->stream] = ftruncate(destination->stream, size) == 0;
    }
    if (is_cut[STDERR_FILENO] && !is_cut[STDOUT_FILENO])
        dprintf(STDOUT_FILENO, "tsi: error: %s\n", destinations->clash.message);
}
