/* places.c: where a node came from. The file has no source, but each node's stack trace quotes a line for each frame:
 *
 *   File "model.py", line 12, in forward
 *     return self.head(x)
 *
 * So each such line becomes a source of its own. */
#include <stdlib.h>

#include "import/export/importer.h"

enum { MAX_LINE_NUMBER = 100000000 };

static const char OPENING[] = "File \"", AFTER_FILE[] = "\", line ";

Span place_of_text(Importer *im, const char *file, int line, const char *text)
{
    size_t length = strlen(text);
    Source *source = arena_raw(im->arena, 1, sizeof *source, im->err);
    if (!source) return (Span){0};
    *source = (Source){.name = arena_string(im->arena, file, strlen(file), im->err),
                       .text = arena_string(im->arena, text, length, im->err),
                       .length = length,
                       .lines_before = line - 1};
    return source->name && source->text ? (Span){source, 0, (uint32_t)length} : (Span){0};
}

static bool is_within_pytorch(const char *frame)
{
    size_t length = strcspn(frame + strlen(OPENING), "\"") + strlen(OPENING);
    return memmem(frame, length, "/torch/", strlen("/torch/")) ||
           memmem(frame, length, "\\torch\\", strlen("\\torch\\")) || frame[strlen(OPENING)] == '<';
}

/* The innermost that is the user's, or else the innermost of all. NULL if there is none. */
static const char *choose_frame(const char *trace)
{
    const char *users = NULL, *any = NULL;
    for (const char *line = trace; *line; line = strchrnul(line, '\n')) {
        line += strspn(line, "\n ");
        if (!names_after(line, OPENING)) continue;
        any = line;
        if (!is_within_pytorch(line)) users = line;
    }
    return users ? users : any;
}

/* `heading` is the frame's first line, which this cuts up. */
static Span place_of_frame(Importer *im, char *heading, const char *rest)
{
    char *file = heading + strlen(OPENING), *end = strstr(file, AFTER_FILE);
    long line = end ? strtol(end + strlen(AFTER_FILE), NULL, 10) : 1;
    if (end) *end = '\0';
    rest += strspn(rest, "\n ");
    const char *code = arena_string(im->arena, rest, names_after(rest, OPENING) ? 0 : strcspn(rest, "\n"), im->err);
    return code ? place_of_text(im, file, line < 1 || line > MAX_LINE_NUMBER ? 1 : (int)line, code) : (Span){0};
}

Span place_of_node(Importer *im, const json_t *node)
{
    const char *frame = choose_frame(text_at(json_object_get(node, "metadata"), "stack_trace"));
    /* With no trace, the file reads as its signature and then a line for each node. */
    int position = (int)++im->node_count;
    if (!frame) return place_of_text(im, im->path, 1 + position, text_at(node, "target"));
    size_t length = strcspn(frame, "\n");
    const char *key = arena_string(im->arena, frame, length, im->err);
    const Source *known = key ? names_find(&im->lines, key) : NULL;
    if (known) return (Span){known, 0, (uint32_t)known->length};
    char *heading = key ? arena_string(im->arena, frame, length, im->err) : NULL;
    Span span = heading ? place_of_frame(im, heading, frame + length) : (Span){0};
    return span.source && names_put(im->arena, &im->lines, key, (Source *)span.source, im->err) ? span : (Span){0};
}
