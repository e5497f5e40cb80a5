/* Stands in for libFuzzer, with any compiler: gives the target each file that is named, whole and cut short. */
#include <stdio.h>

#include "io/file.h"
#include "target.h"

enum { CUTS = 4 };

int main(int argc, char **argv)
{
    int failed = 0;
    for (int i = 1; i < argc; i++) {
        Error err;
        Storage *input = file_load(argv[i], NULL, &err);
        if (!input) printf("FAIL %s\n", err.message);
        for (size_t part = CUTS; input && part > 0; part--)
            LLVMFuzzerTestOneInput((const uint8_t *)input->data, input->size * part / CUTS);
        failed += !input;
        storage_release(input);
    }
    printf("%d passed, %d failed\n", argc - 1 - failed, failed);
    return failed > 0;
}
