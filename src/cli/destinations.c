#include "cli/destinations.h"

#include <string.h>
#include <unistd.h>

#include "cli/job_record.h"
#include "io/file.h"

static void add(Destinations *destinations, const char *name, const struct stat *status)
{
    if (S_ISREG(status->st_mode)) destinations->items[destinations->count++] = (Destination){name, *status};
}

static void add_path(Destinations *destinations, const char *name, const char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0) add(destinations, name, &status);
}

static void add_stream(Destinations *destinations, const char *name, int fd)
{
    struct stat status;
    if (fstat(fd, &status) == 0) add(destinations, name, &status);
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
    bool ok = record.failed ? error_out_of_memory(err) : check_stats(options->stats, out, record.data, err);
    text_free(&record);
    return ok;
}

static bool admit(Destinations *destinations, const struct stat *input, const char *name, Error *err)
{
    for (int i = 0; i < destinations->count; i++) {
        const Destination *destination = &destinations->items[i];
        if (!file_is_same(&destination->status, input)) continue;
        error_set(err, "%s would write to %s, which is an input of this job", destination->name, name);
        if (!atomic_exchange(&destinations->has_clash, true)) destinations->clash = *err;
        return false;
    }
    return true;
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
