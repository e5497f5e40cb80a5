/* legacy_checkpoint.h: what torch.save wrote before PyTorch 1.6, and still writes if asked.
 * Five pickles follow one another: a magic number, a version, facts about the machine, the saved value, and the keys
 * of its storages. Then comes each storage, as a count of 8 bytes and that many elements. */
#pragma once

#include "io/pickle.h"

bool legacy_checkpoint_matches(const char *bytes, size_t size);
bool tar_checkpoint_matches(const char *bytes, size_t size); /* The format before this one, which tsi does not read. */
/* Reads the saved value, and adds each storage to a dict under its key, as a tensor of bytes that lies in `file`.
 * Moves bytes within the file. Whether or not this succeeds, finish with pickle_free. */
bool legacy_checkpoint_read(Storage *file, Pickle *pickle, List *storages, Error *err);
