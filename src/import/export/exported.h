/* exported.h: a program from torch.export, as a tree of modules whose top one has the method `forward`. */
#pragma once

#include "import/module_tree.h"
#include "io/pt2.h"

typedef struct Exported Exported;

Exported *exported_new(Error *err);
void exported_free(Exported *exported); /* Accepts NULL. */
/* Compiles the graph. The file's contents are needed only until this returns.
 * `is_argument` says that source will call it, and not a host. */
bool exported_load(Exported *exported, const Pt2 *file, const char *path, bool is_argument, Error *err);
ModuleTree *exported_tree(Exported *exported);

/* What `tsi check` prints: the signature, what the inputs must be, the sizes, and what is not supported. */
bool exported_describe(Exported *exported, const char *entry, Text *out, Error *err);
