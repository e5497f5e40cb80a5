/* module.h: what the back end's shared object exports to the loader. */
#pragma once

#include "runtime/backend/backend.h"

#define CUDA_MODULE_FILE "libtsi-cuda.so"
#define CUDA_MODULE_SYMBOL "tsi_cuda_module"

/* Changes with the types that cross between the program and the shared object, to catch a stale one. */
#define CUDA_MODULE_FINGERPRINT \
    (sizeof(Backend) + (sizeof(Operand) << 12) + (sizeof(Error) << 24) + ((uint64_t)POINTWISE_FORMULAS << 48))

typedef struct {
    char name[256];
    size_t memory;
    int major, minor; /* The compute capability. */
    bool supported;
} CudaDevice;

typedef struct {
    uint64_t fingerprint;
    bool (*count_devices)(int *count, Error *err); /* Fails if there is none. */
    bool (*describe_device)(int index, CudaDevice *device, Error *err);
    Backend *(*backend_new)(int index, Error *err);
} CudaModule;
