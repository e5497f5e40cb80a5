/* The zip and pickle readers, an archive's code and values, and an exported program.
 * Checksums stop nearly every change to a zip file. So an input may also be the entries in the open, each after a line
 * "@@ NAME", and is then zipped first. */
#include <stdlib.h>
#include <string.h>
#include <zip.h>

#include "target.h"

#define MARK "\n@@ "

enum { MAX_NAME = 128 };

static void add_entry(zip_t *zip, const char *start, const char *end)
{
    const char *line_break = memchr(start, '\n', end - start);
    if (!line_break || line_break - start >= MAX_NAME) return;
    char name[MAX_NAME] = {0};
    memcpy(name, start, line_break - start);
    zip_source_t *contents = zip_source_buffer(zip, line_break + 1, end - line_break - 1, 0);
    zip_int64_t index = contents ? zip_file_add(zip, name, contents, 0) : -1;
    if (index < 0) zip_source_free(contents);
    if (index >= 0) zip_set_file_compression(zip, index, ZIP_CM_STORE, 0);
}

static void compile_zipped(zip_source_t *zipped)
{
    zip_stat_t status;
    if (zip_source_stat(zipped, &status) != 0 || zip_source_open(zipped) != 0) return;
    char *bytes = malloc(status.size);
    zip_int64_t size = bytes ? zip_source_read(zipped, bytes, status.size) : -1;
    if (size >= 0) compile_model(file_holding(bytes, size));
    free(bytes);
    zip_source_close(zipped);
}

static void compile_entries(const char *mark, const char *end)
{
    zip_source_t *zipped = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zipped ? zip_open_from_source(zipped, ZIP_TRUNCATE, NULL) : NULL;
    if (!zip) abort();
    zip_source_keep(zipped);
    while (mark) {
        const char *start = mark + strlen(MARK);
        mark = memmem(start, end - start, MARK, strlen(MARK));
        add_entry(zip, start, mark ? mark : end);
    }
    if (zip_close(zip) == 0) {
        compile_zipped(zipped);
    } else {
        zip_discard(zip);
    }
    zip_source_free(zipped);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size >= strlen(MARK) && memcmp(bytes, MARK, strlen(MARK)) == 0) {
        compile_entries((const char *)bytes, (const char *)bytes + size);
    } else {
        compile_model(file_holding(bytes, size));
    }
    return 0;
}
