/* stand_in.h: how the parts of the stand-in meet.
 * Work is queued, and runs as late as CUDA allows: when the host waits for its stream. One lock guards everything. */
#pragma once

#include <cuda_runtime.h>
#include <functional>
#include <stdint.h>

/* runtime.cc */

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
cudaError_t enqueue_launch(cudaStream_t stream, std::function<void()> work); /* The same, and counted. */
bool is_pinned(const void *address, size_t bytes);
/* From queued work. As on a real device, the failure is final: every later call returns it. */
void fail_device(const char *format, ...) __attribute__((format(printf, 1, 2)));
long long setting(const char *variable, long long fallback);

/* memory.cc */

size_t device_capacity();
size_t device_peak();                /* The most that was allocated at once. */
void *device_allocate(size_t bytes); /* NULL if there is no room. */
bool device_free(void *memory);
bool is_device_memory(const void *address, size_t bytes); /* Whether they all lie in one live allocation. */
/* Device memory can be touched only between these. */
void open_device_memory();
void close_device_memory();

/* recording.cc */

bool is_replaying();
void record_download(const void *data, size_t bytes);
void replay_download(void *data, size_t bytes);

/* grid.cc */

constexpr int MAX_BLOCK_THREADS = 1024;
constexpr size_t MAX_BLOCK_SHARED_BYTES = 48 << 10, MAX_PARAMETER_BYTES = 4096;

void run_grid(const cudaLaunchConfig_t &config, void (*thread)(const void *), const void *closure, size_t bytes);

struct Region {
    const void *start;
    size_t size;

    bool holds(const void *address, size_t bytes) const
    {
        size_t offset = (uintptr_t)address - (uintptr_t)start;
        return offset <= size && bytes <= size - offset;
    }
};
