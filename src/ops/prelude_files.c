/* Each file lies in the program as its path, a NUL, its text, and a NUL. */
#include "ops/prelude_files.h"

#include <string.h>

#define PRELUDE_FILE(path) ".asciz \"" path "\"\n.incbin \"src/ops/" path "\"\n.byte 0\n"

__asm__(".pushsection .rodata\n"
        ".globl tsi_prelude_files\n"
        ".hidden tsi_prelude_files\n"
        "tsi_prelude_files:\n"
#include "prelude_files.def"
        ".byte 0\n"
        ".popsection\n");

extern const char tsi_prelude_files[] __attribute__((visibility("hidden")));

bool prelude_next(Source *source)
{
    const char *name = source->text ? source->text + source->length + 1 : tsi_prelude_files;
    if (!*name) return false;
    const char *text = name + strlen(name) + 1;
    *source = (Source){.name = name, .text = text, .length = strlen(text), .is_prelude = true};
    return true;
}

bool prelude_has_extension(const Source *file, const char *extension)
{
    return strcmp(strrchr(file->name, '.'), extension) == 0;
}
