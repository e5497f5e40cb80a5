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

static bool check_supported(int index, Error *err)
{
    CudaDevice device;
    if (!describe_device(index, &device, err)) return false;
    return device.supported ||
           gpu_fail(err, ERROR_INPUT,
                    "cuda:%d (%s) has compute capability %d.%d, and tsi needs %d.0: choose another from `tsi devices`",
                    index, device.name, device.major, device.minor, OLDEST_MAJOR);
}

static void destroy(Backend *self)
{
    Gpu *gpu = gpu_of(self);
    Error ignored;
    gpu->select(&ignored);
    blas_close(gpu);
    gpu->close();
    gpu->~Gpu();
    mem_free(gpu);
}

static void fill_table(Backend *backend)
{
    backend->kernels = "cuda";
    backend->destroy = destroy;
    backend->allocate = gpu_allocate;
    backend->release = gpu_release;
    backend->upload = gpu_upload;
    backend->download = gpu_download;
    backend->pointwise = gpu_pointwise;
    backend->copy = gpu_copy;
    backend->iota = gpu_iota;
    backend->random = gpu_random;
    backend->reduce = gpu_reduce;
    backend->reduce_index = gpu_reduce;
    backend->scan = gpu_scan;
    backend->sort = gpu_sort;
    backend->nonzero = gpu_nonzero;
    backend->gather = gpu_gather;
    backend->scatter = gpu_scatter;
    backend->matmul = gpu_matmul;
    backend->convolve = gpu_convolve;
    backend->softmax = gpu_softmax;
    backend->normalize = gpu_normalize;
    backend->attention = gpu_attention;
    backend->fourier = gpu_fourier;
    backend->lu = gpu_lu;
    backend->cholesky = gpu_cholesky;
    backend->solve_triangular = gpu_solve_triangular;
}

static Backend *backend_new(int index, Error *err)
{
    void *memory = check_supported(index, err) ? mem_alloc(1, sizeof(Gpu), err) : nullptr;
    if (!memory) return nullptr;
    Gpu *gpu = new (memory) Gpu;
    gpu->device = index;
    fill_table(gpu);
    if (gpu->open(err)) return gpu;
    destroy(gpu);
    return nullptr;
}

extern "C" __attribute__((visibility("default")))
const CudaModule tsi_cuda_module = {CUDA_MODULE_FINGERPRINT, count_devices, describe_device, backend_new};
