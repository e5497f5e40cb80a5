/* module.cu: what the shared object exports: finding devices, and making a back end on one. */
#include "cuda/blas.cuh"
#include "cuda/kernels.cuh"

#include <new>
#include <stdio.h>

constexpr int OLDEST_MAJOR = 8; /* Of the compute capabilities that build.mk compiles for. */

static bool count_devices(int *count, Error *err)
{
    int driver = 0;
    if (!cuda_check(cudaDriverGetVersion(&driver), "asking for the driver's version", err)) return false;
    cudaError_t status = cudaGetDeviceCount(count);
    if (status == cudaSuccess && *count > 0) return true;
    if (driver == 0 || status == cudaErrorStubLibrary)
        return gpu_fail(err, ERROR_INPUT, "no NVIDIA driver was found: install one, or use --device cpu");
    if (status == cudaErrorInsufficientDriver) {
        return gpu_fail(err, ERROR_INPUT,
                        "the NVIDIA driver supports CUDA %d.%d, but tsi was built for CUDA %d: update the driver, "
                        "or run `make cuda` with an older toolkit",
                        driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    }
    if (status != cudaSuccess && status != cudaErrorNoDevice) return cuda_check(status, "looking for devices", err);
    return gpu_fail(err, ERROR_INPUT,
                    "no CUDA device was found: check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or use --device cpu");
}

static bool describe_device(int index, CudaDevice *device, Error *err)
{
    cudaDeviceProp properties;
    if (!cuda_check(cudaGetDeviceProperties(&properties, index), "describing a device", err)) return false;
    snprintf(device->name, sizeof device->name, "%s", properties.name);
    device->memory = properties.totalGlobalMem;
    device->major = properties.major;
    device->minor = properties.minor;
    device->supported = properties.major >= OLDEST_MAJOR;
    return true;
}

static bool check_supported(int index, const CudaDevice &device, Error *err)
{
    return device.supported ||
           gpu_fail(err, ERROR_INPUT,
                    "cuda:%d (%s) has compute capability %d.%d, and tsi needs %d.0: choose another from `tsi devices`",
                    index, device.name, device.major, device.minor, OLDEST_MAJOR);
}

static void destroy(Backend *self)
{
    Gpu *gpu = gpu_of(self);
    if (gpu->context) {
        ContextScope scope(gpu->driver, gpu->context);
        blas_close(gpu);
        gpu->close();
    }
    gpu->~Gpu();
    mem_free(gpu);
}

static void note_no_memory(Error *err)
{
    error_fill(err, ERROR_MEMORY, Span{}, "out of memory");
}

template <class Other> static void note_no_memory(Other)
{
}

/* An entry of the table. It leaves the caller's current device as it was, and lets no exception out into C. */
template <auto FUNCTION, class Result, class... Parameters> static Result entry(Backend *self, Parameters... arguments)
{
    ContextScope scope(gpu_of(self)->driver, gpu_of(self)->context);
    try {
        return FUNCTION(self, arguments...);
    } catch (const std::bad_alloc &) {
        (note_no_memory(arguments), ...);
        return Result();
    }
}

static void fill_table(Backend *backend)
{
    backend->kernels = "cuda";
    backend->takes_epilogues = true;
    backend->destroy = destroy;
    backend->trim = entry<gpu_trim>;
    backend->wait = entry<gpu_wait>;
    backend->wait_for_host = entry<gpu_wait_for_host>;
    backend->iterate = entry<gpu_iterate>;
    backend->reduce_fused = entry<gpu_reduce_fused>;
    backend->allocate = entry<gpu_allocate>;
    backend->release = entry<gpu_release>;
    backend->upload = entry<gpu_upload>;
    backend->download = entry<gpu_download>;
    backend->pointwise = entry<gpu_pointwise>;
    backend->pointwise_pair = entry<gpu_pointwise_pair>;
    backend->copy = entry<gpu_copy>;
    backend->join = entry<gpu_join>;
    backend->iota = entry<gpu_iota>;
    backend->random = entry<gpu_random>;
    backend->reduce = entry<gpu_reduce>;
    backend->reduce_index = entry<gpu_reduce>;
    backend->scan = entry<gpu_scan>;
    backend->sort = entry<gpu_sort>;
    backend->nonzero = entry<gpu_nonzero>;
    backend->gather = entry<gpu_gather>;
    backend->scatter = entry<gpu_scatter>;
    backend->matmul = entry<gpu_matmul>;
    backend->matmul_int8 = entry<gpu_matmul_int8>;
    backend->convolve = entry<gpu_convolve>;
    backend->softmax = entry<gpu_softmax>;
    backend->normalize = entry<gpu_normalize>;
    backend->attention = entry<gpu_attention>;
    backend->fourier = entry<gpu_fourier>;
    backend->lu = entry<gpu_lu>;
    backend->cholesky = entry<gpu_cholesky>;
    backend->solve_triangular = entry<gpu_solve_triangular>;
}

static Backend *backend_new(int index, Error *err)
{
    CudaDevice device;
    bool is_usable = describe_device(index, &device, err) && check_supported(index, device, err);
    void *memory = is_usable ? mem_alloc(1, sizeof(Gpu), err) : nullptr;
    if (!memory) return nullptr;
    Gpu *gpu = new (memory) Gpu;
    gpu->device = index;
    gpu->memory_bytes = device.memory;
    gpu->architecture = 10 * device.major + device.minor;
    fill_table(gpu);
    if (gpu->open(err)) return gpu;
    destroy(gpu);
    return nullptr;
}

extern "C" __attribute__((visibility("default")))
const CudaModule tsi_cuda_module = {CUDA_MODULE_FINGERPRINT, count_devices, describe_device, backend_new};
