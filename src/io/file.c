#include "io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

enum { READ_SIZE = 1 << 16, DRAFT_ATTEMPTS = 100 };
#define DRAFT_SUFFIX ".partial"

bool file_error(const char *action, const char *path, Error *err)
{
    char reason[128];
    return error_set(err, "cannot %s %s: %s", action, path, strerror_r(errno, reason, sizeof reason));
}

int file_open(const char *path, Error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(fd);
        fd = -1;
        errno = EISDIR;
    }
    if (fd < 0) file_error("read", path, err);
    return fd;
}

Storage *file_map(int fd, size_t size, const char *path, Error *err)
{
    if (size == 0) return storage_new_host(0, err);
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data != MAP_FAILED) return storage_from_mapping(data, size, err);
    file_error("map", path, err);
    return NULL;
}

bool file_write_all(int fd, const void *bytes, size_t size, const char *path, Error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)bytes + done, size - done);
        if (count < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1); /* Whoever made the pipe chose not to block. */
        } else if (count < 0 && errno != EINTR) {
            return file_error("write", path, err);
        }
        if (count > 0) done += count;
    }
    return true;
}

bool file_copy(int from, int to, const char *path, Error *err)
{
    char chunk[READ_SIZE];
    for (off_t done = 0;;) {
        ssize_t count = pread(from, chunk, sizeof chunk, done);
        if (count <= 0) return count == 0 || file_error("write", path, err);
        if (!file_write_all(to, chunk, count, path, err)) return false;
        done += count;
    }
}

bool path_ends_with(const char *path, const char *suffix)
{
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(path + length - suffix_length, suffix) == 0;
}

bool file_is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool stat_folder_of(const char *path, struct stat *status)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(last_part(path) - path), path);
    return stat(folder, status) == 0;
}

bool path_same_file(const char *a, const char *b)
{
    struct stat first, second;
    if (stat(a, &first) == 0 && stat(b, &second) == 0) return file_is_same(&first, &second);
    return strcmp(last_part(a), last_part(b)) == 0 && stat_folder_of(a, &first) && stat_folder_of(b, &second) &&
           file_is_same(&first, &second);
}

void path_follow_links(const char *path, Text *out)
{
    char target[PATH_MAX];
    struct stat status;
    bool is_link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
    text_puts(out, is_link && realpath(path, target) ? target : path);
}

/* Which of the process's descriptors the path names, even if the shell has pointed that at a plain file; else -1. */
static int named_descriptor(const char *path)
{
    static const char *const streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        if (strcmp(path, streams[i]) == 0) return (int)i;
    }
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (strncmp(path, folders[i], strlen(folders[i])) != 0) continue;
        const char *digits = path + strlen(folders[i]);
        char *end;
        long fd = strtol(digits, &end, 10);
        if (end != digits && !*end && fd >= 0 && fd <= INT_MAX) return (int)fd;
    }
    return -1;
}

int file_open_special(const char *path, Error *err)
{
    /* Opened afresh, a redirected stream would have a position of its own, and its next writer would overwrite ours. */
    int named = named_descriptor(path);
    int fd =
        named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0) file_error("write", path, err);
    return fd;
}

bool path_is_special(const char *path)
{
    struct stat status;
    return named_descriptor(path) >= 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

bool path_has_content(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

void path_beside(const char *origin, const char *path, Text *out)
{
    const char *slash = origin && named_descriptor(origin) < 0 && path[0] != '/' ? strrchr(origin, '/') : NULL;
    if (slash) text_append(out, origin, slash + 1 - origin);
    text_puts(out, path);
}

/* Not mkstemp, whose files ignore the umask. */
static int create_draft(const char *path, Text *draft, Error *err)
{
    for (int attempt = 0; attempt < DRAFT_ATTEMPTS; attempt++) {
        text_clear(draft);
        text_printf(draft, "%s.%d-%d" DRAFT_SUFFIX, path, (int)getpid(), attempt);
        if (draft->failed) {
            errno = ENOMEM;
            break;
        }
        int fd = open(draft->data, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0) return fd;
        if (errno != EEXIST) break;
    }
    file_error("write", path, err);
    text_free(draft);
    return -1;
}

bool new_file_open(NewFile *file, const char *path, Error *err)
{
    *file = (NewFile){.fd = -1};
    bool special = path_is_special(path);
    if (special) {
        text_puts(&file->path, path);
    } else {
        path_follow_links(path, &file->path); /* Renaming over a symbolic link would replace the link, not its file. */
    }
    if (file->path.failed) return error_out_of_memory(err);
    if (special) {
        file->fd = file_open_special(path, err);
        return file->fd >= 0;
    }
    file->fd = create_draft(file->path.data, &file->draft, err);
    struct stat earlier;
    if (file->fd >= 0 && stat(path, &earlier) == 0) fchmod(file->fd, earlier.st_mode & ACCESSPERMS);
    return file->fd >= 0;
}

bool new_file_write(NewFile *file, const void *bytes, size_t size, Error *err)
{
    return file_write_all(file->fd, bytes, size, file->path.data, err);
}

bool new_file_commit(NewFile *file, Error *err)
{
    int fd = file->fd;
    file->fd = -1;
    if (close(fd) != 0 || (file->draft.data && rename(file->draft.data, file->path.data) != 0))
        return file_error("write", file->path.data, err);
    text_free(&file->draft);
    return true;
}

void new_file_close(NewFile *file)
{
    if (file->path.data && file->fd >= 0) close(file->fd);
    if (file->draft.data) unlink(file->draft.data);
    text_free(&file->draft);
    text_free(&file->path);
}

/* By their names, as libzip makes a draft of the draft. */
void file_discard_drafts(const char *path)
{
    char target[PATH_MAX], prefix[PATH_MAX];
    if (!realpath(path, target)) snprintf(target, sizeof target, "%s", path);
    char *slash = strrchr(target, '/');
    int length = snprintf(prefix, sizeof prefix, "%s.%d-", slash ? slash + 1 : target, (int)getpid());
    if (slash) slash[1] = '\0';
    DIR *folder = length < (int)sizeof prefix ? opendir(slash ? target : ".") : NULL;
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, prefix, length) == 0 && strstr(entry->d_name + length, DRAFT_SUFFIX))
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}

bool file_replace(const char *path, const Text *content, Error *err)
{
    if (content->failed) return error_out_of_memory(err);
    NewFile file;
    bool ok = new_file_open(&file, path, err) && new_file_write(&file, content->data, content->length, err) &&
              new_file_commit(&file, err);
    new_file_close(&file);
    return ok;
}

bool file_replace_by_copy(const char *path, int from, Error *err)
{
    NewFile file;
    bool ok = new_file_open(&file, path, err) && file_copy(from, file.fd, path, err) && new_file_commit(&file, err);
    new_file_close(&file);
    return ok;
}

int file_scratch(const char *path, Error *err)
{
    Text name = {0};
    int fd = create_draft(path, &name, err);
    if (fd >= 0) unlink(name.data);
    text_free(&name);
    return fd;
}

bool path_check_writable(const char *path, Error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return error_set(err, "cannot write %s: it is a folder", path);
    if (path_is_special(path)) return true;
    int fd = file_scratch(path, err);
    if (fd >= 0) close(fd);
    return fd >= 0;
}
