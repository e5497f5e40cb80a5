/* runtime.cc: devices, streams and copies. It is stricter than CUDA where the back end promises more: all work names
 * a stream, and all copies use pinned memory. */
#include "stand_in.h"

#include <algorithm>
#include <cuda.h>
#include <limits.h>
#include <list>
#include <map>
#include <mutex>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vector>

struct CUstream_st {
    CUcontext context;
    std::vector<std::function<void()>> queue;
};

namespace
{

constexpr int NO_DRIVER = -1;

std::recursive_mutex mutex;
typedef std::lock_guard<std::recursive_mutex> Lock;
std::list<CUstream_st> streams;
std::map<CUcontext, CUstream_st> legacy_streams, side_streams; /* The host program's: see stand_in_queue_copy. */
std::list<Region> pinned;
char failure[256];
long long launch_count, wait_count, copy_count, copied_bytes;
thread_local CUcontext current_context; /* One more than the number of its device. */

long long device_count()
{
    return setting("CUDA_HOST_DEVICES", 1);
}

cudaError_t health()
{
    return failure[0] ? cudaErrorLaunchFailure : cudaSuccess;
}

bool is_stream(cudaStream_t stream)
{
    return std::ranges::any_of(
        streams, [=](const CUstream_st &known) { return &known == stream && known.context == current_context; });
}

void drain(CUstream_st &stream)
{
    if (stream.queue.empty()) return;
    wait_count++;
    open_device_memory();
    for (auto &work : stream.queue) {
        if (health() == cudaSuccess) work();
    }
    close_device_memory();
    stream.queue.clear();
}

/* Tests check with this that launches and waits do not grow with the batch. */
__attribute__((destructor)) void write_counts()
{
    const char *path = getenv("CUDA_HOST_COUNTS");
    FILE *file = path ? fopen(path, "w") : nullptr;
    if (!file) return;
    fprintf(file, "{\"launches\": %lld, \"waits\": %lld, \"copies\": %lld, \"bytes\": %lld, ", launch_count, wait_count,
            copy_count, copied_bytes);
    fprintf(file, "\"held_bytes\": %zu}\n", device_peak());
    fclose(file);
}

bool is_within_limits(const cudaLaunchConfig_t &config)
{
    dim3 grid = config.gridDim, block = config.blockDim;
    bool is_flat = grid.y == 1 && grid.z == 1 && block.y == 1 && block.z == 1;
    return is_flat && grid.x >= 1 && grid.x <= INT_MAX && block.x >= 1 && block.x <= MAX_BLOCK_THREADS &&
           config.dynamicSmemBytes <= MAX_BLOCK_SHARED_BYTES;
}

} // namespace

bool is_pinned(const void *address, size_t bytes)
{
    return std::ranges::any_of(pinned, [=](const Region &region) { return region.holds(address, bytes); });
}

long long setting(const char *variable, long long fallback)
{
    const char *text = getenv(variable);
    return text ? strtoll(text, nullptr, 10) : fallback;
}

void fail_device(const char *format, ...)
{
    if (failure[0]) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure, sizeof failure, format, arguments);
    va_end(arguments);
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work)
{
    Lock lock(mutex);
    if (!is_stream(stream)) return cudaErrorInvalidResourceHandle;
    if (!is_replaying()) stream->queue.push_back(std::move(work));
    return health();
}

cudaError_t enqueue_launch(cudaStream_t stream, std::function<void()> work)
{
    static const long long fatal_launch = setting("CUDA_HOST_FAIL_AT", 0);
    Lock lock(mutex);
    if (++launch_count == fatal_launch) work = [] { fail_device("the device was told to fail"); };
    return enqueue(stream, std::move(work));
}

cudaError_t enqueue_kernel(const cudaLaunchConfig_t *config, void (*thread)(const void *), const void *closure,
                           size_t bytes)
{
    Lock lock(mutex);
    if (!is_within_limits(*config) || bytes > MAX_PARAMETER_BYTES) return cudaErrorInvalidConfiguration;
    std::vector<char> copy(static_cast<const char *>(closure), static_cast<const char *>(closure) + bytes);
    return enqueue_launch(config->stream, [config = *config, thread, copy = std::move(copy)] {
        run_grid(config, thread, copy.data(), copy.size());
    });
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = device_count() == NO_DRIVER ? 0 : CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    if (device_count() == NO_DRIVER) return cudaErrorInsufficientDriver;
    *count = (int)device_count();
    return *count == 0 ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    static const long long count = device_count();
    if (device < 0 || device >= count) return cudaErrorInvalidDevice;
    current_context = reinterpret_cast<CUcontext>(device + 1);
    return cudaSuccess;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = current_context;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    current_context = context;
    return CUDA_SUCCESS;
}

/* For tests. It gives the device that the calling thread had, or -1. */
extern "C" __attribute__((visibility("default"))) int stand_in_swap_device(int device)
{
    int before = (int)reinterpret_cast<intptr_t>(current_context) - 1;
    current_context = reinterpret_cast<CUcontext>(device + 1);
    return before;
}

/* With these, tests play a host program that has CUDA tensors of its own. */
extern "C" {

void *stand_in_allocate(size_t bytes)
{
    void *memory = nullptr;
    cudaMalloc(&memory, bytes);
    return memory;
}

void stand_in_free(void *memory)
{
    cudaFree(memory);
}

/* In any direction, and at once. No queued work runs first. */
void stand_in_copy(void *to, const void *from, size_t bytes)
{
    Lock lock(mutex);
    open_device_memory();
    memcpy(to, from, bytes);
    close_device_memory();
}

/* The same on the legacy default stream, or on a non-blocking one. It happens only once that is waited for. */
void stand_in_queue_copy(int device, bool is_legacy, void *to, const void *from, size_t bytes)
{
    Lock lock(mutex);
    CUstream_st &stream = (is_legacy ? legacy_streams : side_streams)[reinterpret_cast<CUcontext>(device + 1)];
    stream.queue.push_back([=] { memcpy(to, from, bytes); });
}

/* By the back end, between the host and a device. */
long long stand_in_copied_bytes()
{
    Lock lock(mutex);
    return copied_bytes;
}

} // extern "C"

CUresult cuGetErrorString(CUresult status, const char **text)
{
    *text = cudaGetErrorString((cudaError_t)status);
    return CUDA_SUCCESS;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
    *properties = {"host stand-in (not a GPU)", device_capacity(), 9, 0};
    return device >= 0 && device < device_count() ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaGetLastError()
{
    Lock lock(mutex);
    return health();
}

const char *cudaGetErrorString(cudaError_t status)
{
    static const char *const texts[] = {
        "no error",  "invalid argument", "out of memory",  "launch limits exceeded", "stub library",
        "no driver", "no device",        "invalid device", "invalid stream",         failure};
    return texts[status];
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    Lock lock(mutex);
    if (health() != cudaSuccess) return health();
    *memory = device_allocate(bytes);
    return *memory ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void *memory)
{
    Lock lock(mutex);
    return device_free(memory) ? health() : cudaErrorInvalidValue;
}

cudaError_t cudaMallocHost(void **memory, size_t bytes)
{
    Lock lock(mutex);
    *memory = malloc(bytes);
    if (!*memory) return cudaErrorMemoryAllocation;
    pinned.push_back({*memory, bytes});
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory)
{
    Lock lock(mutex);
    if (!pinned.remove_if([=](const Region &region) { return region.start == memory; })) return cudaErrorInvalidValue;
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned)
{
    Lock lock(mutex);
    *stream = &streams.emplace_back();
    (*stream)->context = current_context;
    return health();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    Lock lock(mutex);
    if (stream != cudaStreamLegacy && !is_stream(stream)) return cudaErrorInvalidResourceHandle;
    drain(stream == cudaStreamLegacy ? legacy_streams[current_context] : *stream);
    return health();
}

cudaError_t cudaDeviceSynchronize()
{
    Lock lock(mutex);
    drain(legacy_streams[current_context]);
    drain(side_streams[current_context]);
    for (CUstream_st &stream : streams) {
        if (stream.context == current_context) drain(stream);
    }
    return health();
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    Lock lock(mutex);
    cudaError_t status = cudaStreamSynchronize(stream);
    streams.remove_if([=](const CUstream_st &known) { return &known == stream; });
    return status;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream)
{
    Lock lock(mutex);
    bool is_upload = kind == cudaMemcpyHostToDevice;
    if (!is_device_memory(is_upload ? to : from, bytes) || !is_pinned(is_upload ? from : to, bytes))
        return cudaErrorInvalidValue;
    copy_count++;
    copied_bytes += bytes;
    if (!is_upload && is_replaying()) replay_download(to, bytes);
    return enqueue(stream, [=] {
        memcpy(to, from, bytes);
        if (!is_upload) record_download(to, bytes);
    });
}

cudaError_t cudaMemsetAsync(void *memory, int byte, size_t bytes, cudaStream_t stream)
{
    Lock lock(mutex);
    if (!is_device_memory(memory, bytes)) return cudaErrorInvalidValue;
    return enqueue(stream, [=] { memset(memory, byte, bytes); });
}
