/* This runs inside the allocator, so it keeps to the stack. */
#include "base/resources.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

enum { KIB = 1024, LONGEST_LINE = 256, RESERVE_BYTES = 16 << 20, RESERVE_FRACTION = 32 };
#define UNLIMITED ((int64_t)1 << 62) /* Version 1 writes a number above this where version 2 writes "max". */

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* What follows `key` on the first line that starts with it. */
static bool read_line(const char *folder, const char *name, const char *key, char rest[static LONGEST_LINE])
{
    FILE *file = open_in(folder, name);
    if (!file) return false;
    size_t length = strlen(key);
    bool found = false;
    while (!found && fgets(rest, LONGEST_LINE, file))
        found = strncmp(rest, key, length) == 0;
    fclose(file);
    if (found) memmove(rest, rest + length, strlen(rest + length) + 1);
    return found;
}

/* `otherwise` also stands for "max" and -1. */
static int64_t read_number(const char *folder, const char *name, const char *key, int64_t otherwise)
{
    char text[LONGEST_LINE], *end;
    if (!read_line(folder, name, key, text)) return otherwise;
    int64_t number = strtoll(text, &end, 10);
    return end == text || number < 0 || number >= UNLIMITED ? otherwise : number;
}

/* What one control group allows, or UNLIMITED. */
typedef int64_t Measure(const char *root, const char *group, int version);

/* The least from the process's group up to the mount. In a container the mount may start partway down `path`. */
static int64_t least_on_path(const char *root, const char *mount, const char *path, int version, Measure *measure)
{
    char group[PATH_MAX];
    int top = snprintf(group, sizeof group, "%s/sys/fs/cgroup%s%s", root, *mount ? "/" : "", mount);
    if (top + strlen(path) >= sizeof group) return UNLIMITED;
    if (strstr(path, "/..")) path = ""; /* It lies outside the namespace. */
    for (;; path = strchrnul(path + 1, '/')) {
        memcpy(group + top, path, strlen(path) + 1);
        if (!*path || access(group, F_OK) == 0) break;
    }
    int64_t least = measure(root, group, version);
    for (char *slash; (slash = strrchr(group + top, '/'));) {
        *slash = '\0';
        least = min_i64(least, measure(root, group, version));
    }
    return least;
}

static bool is_listed(const char *name, char *list)
{
    for (const char *item; (item = strsep(&list, ","));) {
        if (strcmp(item, name) == 0) return true;
    }
    return false;
}

/* A line is "NUMBER:CONTROLLERS:PATH". That of version 2 names no controller. */
static int64_t least_of_groups(const char *root, const char *controller, Measure *measure)
{
    int64_t least = UNLIMITED;
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file) return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *path = line;
        line[strcspn(line, "\n")] = '\0';
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (!path) continue;
        if (strcmp(path, "/") == 0) path++;
        if (!*controllers) {
            least = min_i64(least, least_on_path(root, "", path, 2, measure));
        } else if (is_listed(controller, controllers)) {
            least = min_i64(least, least_on_path(root, controller, path, 1, measure));
        }
    }
    fclose(file);
    return least;
}

static int64_t less_reserve(int64_t bytes)
{
    return max_i64(bytes - bytes / RESERVE_FRACTION - RESERVE_BYTES, 0);
}

/* A group's usage includes cached files, which the kernel drops before it kills. */
static int64_t free_in_group(const char *root, const char *group, int version)
{
    bool is_old = version == 1;
    int64_t limit = read_number(group, is_old ? "memory.limit_in_bytes" : "memory.max", "", UNLIMITED);
    if (is_old && limit == UNLIMITED) /* That of a group above the mount. */
        limit = read_number(group, "memory.stat", "hierarchical_memory_limit ", UNLIMITED);
    if (limit == UNLIMITED) return limit;
    int64_t used = read_number(group, is_old ? "memory.usage_in_bytes" : "memory.current", "", 0);
    used -= read_number(group, "memory.stat", is_old ? "total_active_file " : "active_file ", 0);
    used -= read_number(group, "memory.stat", is_old ? "total_inactive_file " : "inactive_file ", 0);
    used -= read_number(group, "memory.stat", "slab_reclaimable ", 0);
    /* Sandboxes that emulate the files may leave the usage out. */
    return limit - max_i64(used, KIB * read_number(root, "proc/self/status", "RssAnon:", 0));
}

int64_t resources_free_memory(const char *root)
{
    int64_t kib = read_number(root, "proc/meminfo", "MemAvailable:", UNLIMITED / KIB);
    kib += read_number(root, "proc/meminfo", "SwapFree:", 0);
    return less_reserve(min_i64(kib * KIB, least_of_groups(root, "memory", free_in_group)));
}

static int64_t cores_of_group(const char *root, const char *group, int version)
{
    (void)root;
    int64_t quota = 0, period = 0;
    char text[LONGEST_LINE], *rest;
    if (version == 1) {
        quota = read_number(group, "cpu.cfs_quota_us", "", 0);
        if (quota > 0) period = read_number(group, "cpu.cfs_period_us", "", 0);
    } else if (read_line(group, "cpu.max", "", text)) { /* "max PERIOD" or "QUOTA PERIOD". */
        quota = strtoll(text, &rest, 10);
        period = strtoll(rest, NULL, 10);
    }
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : UNLIMITED;
}

int64_t resources_cpu_quota(const char *root)
{
    int64_t cores = least_of_groups(root, "cpu", cores_of_group);
    return cores == UNLIMITED ? INT64_MAX : cores;
}
