/* recording.cc: all that a run downloads, in order. A replay of it runs no kernel, and so shows the host's own time:
 * emulated kernels would push the host's data out of its caches, which a real device does not. */
#include "stand_in.h"

#include <fstream>
#include <sstream>
#include <stdio.h>
#include <stdlib.h>

namespace
{

const char *const recorded_path = getenv("CUDA_HOST_RECORD"), *const replayed_path = getenv("CUDA_HOST_REPLAY");

struct Replay : std::stringstream {
    /* It is read when the back end is loaded, so that no download waits for the file. */
    Replay()
    {
        if (replayed_path) *this << std::ifstream(replayed_path, std::ios::binary).rdbuf();
    }

    /* A fault that a kernel only flags is not recorded. But its batch ran again, which leaves downloads over. */
    ~Replay()
    {
        if (peek() == EOF) return;
        fprintf(stderr, "CUDA stand-in: %s has more downloads than this run\n", replayed_path);
        _Exit(1);
    }
} replayed;

} // namespace

bool is_replaying()
{
    return replayed_path != nullptr;
}

void record_download(const void *data, size_t bytes)
{
    if (!recorded_path) return;
    static std::ofstream file(recorded_path, std::ios::binary);
    file.write(reinterpret_cast<const char *>(&bytes), sizeof bytes);
    file.write(static_cast<const char *>(data), bytes);
    if (!file) fail_device("cannot write %s", recorded_path);
}

void replay_download(void *data, size_t bytes)
{
    size_t recorded = 0;
    replayed.read(reinterpret_cast<char *>(&recorded), sizeof recorded);
    if (recorded != bytes || !replayed.read(static_cast<char *>(data), bytes))
        fail_device("this run's downloads are not those in %s", replayed_path);
}
