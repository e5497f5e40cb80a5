/* tsi as a process that stays, for `check.py --resident`: starting takes longer than a case does.
 * Each line of input is a JSON array: the folder to run in, files for the three standard streams, and the command.
 * The reply is a line with the exit status. */
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FOLDER, STREAMS, COMMAND = STREAMS + 3, MAX_WORDS = 256 };

/* The linker's --wrap gives these names. */
int tsi_main(int argc, char **argv) __asm__("__real_main");
int resident_main(void) __asm__("__wrap_main");

static const char *word(const json_t *request, size_t position)
{
    return json_string_value(json_array_get(request, position));
}

static int serve(const json_t *request)
{
    if (chdir(word(request, FOLDER)) != 0) abort();
    for (int stream = 0; stream < 3; stream++) {
        int file = open(word(request, STREAMS + stream), O_RDWR);
        if (file < 0 || dup2(file, stream) < 0) abort();
        close(file);
    }
    char *words[MAX_WORDS + 1] = {NULL};
    int count = 0;
    for (; count < MAX_WORDS && word(request, COMMAND + count); count++)
        words[count] = (char *)word(request, COMMAND + count);
    optind = 0; /* getopt starts afresh. */
    int status = tsi_main(count, words);
    fflush(stdout);
    return status;
}

int resident_main(void)
{
    int requests = dup(STDIN_FILENO), replies = dup(STDOUT_FILENO), errors = dup(STDERR_FILENO);
    for (json_t *request; (request = json_loadfd(requests, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(request))
        dprintf(replies, "%d\n", serve(request));
    dup2(errors, STDERR_FILENO); /* A sanitizer reports leaks at exit. */
    return 0;
}
