/* cublas.cc: column-major products, with the checks that cuBLAS documents. */
#include "runtime/backend/formulas.h"
#include "stand_in.h"

#include <algorithm>
#include <cublas_v2.h>
#include <vector>

struct cublasContext {
    cudaStream_t stream = nullptr;
};

namespace
{

size_t size_of(cudaDataType_t type)
{
    return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2;
}

/* The sizes are those after `operation`. */
struct Matrix {
    cublasOperation_t operation;
    int rows, columns;
    cudaDataType_t type;
    int leading;

    size_t offset(int row, int column) const
    {
        return operation == CUBLAS_OP_N ? row + (size_t)column * leading : column + (size_t)row * leading;
    }

    bool is_valid() const
    {
        return rows > 0 && columns > 0 && leading >= (operation == CUBLAS_OP_N ? rows : columns);
    }

    bool fits(const void *data, size_t alignment) const
    {
        return (uintptr_t)data % alignment == 0 &&
               is_device_memory(data, (offset(rows - 1, columns - 1) + 1) * size_of(type));
    }

    double get(const void *data, int row, int column) const
    {
        size_t i = offset(row, column);
        if (type == CUDA_R_64F) return static_cast<const double *>(data)[i];
        if (type == CUDA_R_32F) return static_cast<const float *>(data)[i];
        uint16_t bits = static_cast<const uint16_t *>(data)[i];
        return type == CUDA_R_16F ? float16_to_float(bits) : bfloat16_to_float(bits);
    }

    void set(void *data, int row, int column, double value) const
    {
        size_t i = offset(row, column);
        if (type == CUDA_R_64F)
            static_cast<double *>(data)[i] = value;
        else if (type == CUDA_R_32F)
            static_cast<float *>(data)[i] = (float)value;
        else
            static_cast<uint16_t *>(data)[i] =
                type == CUDA_R_16F ? float16_from_float(value) : bfloat16_from_float(value);
    }
};

struct Gemm {
    Matrix a, b, c;
    cublasComputeType_t compute;
    double alpha = 0, beta = 0;

    /* Takes entry `group` of two arrays on the host. */
    cublasStatus_t prepare(const void *alphas, const void *betas, int group)
    {
        if (!a.is_valid() || !b.is_valid() || !c.is_valid()) return CUBLAS_STATUS_INVALID_VALUE;
        bool is_double = compute == CUBLAS_COMPUTE_64F;
        if (a.type != c.type || b.type != c.type || is_double != (c.type == CUDA_R_64F) ||
            (compute == CUBLAS_COMPUTE_32F_FAST_TF32 && c.type != CUDA_R_32F))
            return CUBLAS_STATUS_NOT_SUPPORTED;
        Matrix scales = {CUBLAS_OP_N, group + 1, 1, is_double ? CUDA_R_64F : CUDA_R_32F, group + 1};
        alpha = scales.get(alphas, group, 0);
        beta = scales.get(betas, group, 0);
        return CUBLAS_STATUS_SUCCESS;
    }

    /* TF32 keeps ten bits of a float's fraction. */
    double input(double value) const
    {
        return compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? float_from_bits(float_to_bits(value) & ~0x1fffU) : value;
    }

    template <class T> void multiply(const void *a_data, const void *b_data, void *c_data) const
    {
        size_t m = a.rows;
        std::vector<T> dense(m * a.columns), sums(m);
        for (size_t i = 0; i < dense.size(); i++)
            dense[i] = input(a.get(a_data, i % m, i / m));
        for (int column = 0; column < c.columns; column++) {
            std::ranges::fill(sums, 0);
            for (int k = 0; k < a.columns; k++) {
                T factor = input(b.get(b_data, k, column));
                for (size_t row = 0; row < m; row++)
                    sums[row] += dense[k * m + row] * factor;
            }
            for (size_t row = 0; row < m; row++)
                c.set(c_data, row, column, alpha * sums[row] + (beta == 0 ? 0 : beta * c.get(c_data, row, column)));
        }
    }

    void run(const void *a_data, const void *b_data, void *c_data, size_t alignment) const
    {
        if (!a.fits(a_data, alignment) || !b.fits(b_data, alignment) || !c.fits(c_data, alignment))
            fail_device("cuBLAS was given a matrix that is misaligned, or not allocated on the device");
        else if (compute == CUBLAS_COMPUTE_64F)
            multiply<double>(a_data, b_data, c_data);
        else
            multiply<float>(a_data, b_data, c_data);
    }
};

cublasStatus_t submit(cublasHandle_t handle, std::function<void()> work)
{
    return enqueue(handle->stream, std::move(work)) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                                   : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t submit_pointers(cublasHandle_t handle, const Gemm &gemm, const void *const a[], const void *const b[],
                               void *const c[], int count)
{
    return submit(handle, [=] {
        const size_t bytes = count * sizeof *a, alignment = 16;
        if (!is_device_memory(a, bytes) || !is_device_memory(b, bytes) || !is_device_memory(c, bytes))
            return fail_device("cuBLAS was given an array of pointers that is not on the device");
        for (int i = 0; i < count; i++)
            gemm.run(a[i], b[i], c[i], alignment);
    });
}

} // namespace

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    *handle = new cublasContext;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t)
{
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    static const char *const texts[] = {"success", "out of memory", "invalid value", "not supported",
                                        "execution failed"};
    return texts[status];
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                            const void *alpha, const void *a, cudaDataType_t type_a, int lda, const void *b,
                            cudaDataType_t type_b, int ldb, const void *beta, void *c, cudaDataType_t type_c, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
{
    return cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, type_a, lda, 0, b, type_b, ldb, 0, beta, c,
                                      type_c, ldc, 0, 1, compute, algorithm);
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                          int n, int k, const void *alpha, const void *a, cudaDataType_t type_a,
                                          int lda, long long stride_a, const void *b, cudaDataType_t type_b, int ldb,
                                          long long stride_b, const void *beta, void *c, cudaDataType_t type_c, int ldc,
                                          long long stride_c, int count, cublasComputeType_t compute, cublasGemmAlgo_t)
{
    Gemm gemm = {{op_a, m, k, type_a, lda}, {op_b, k, n, type_b, ldb}, {CUBLAS_OP_N, m, n, type_c, ldc}, compute};
    if (cublasStatus_t status = gemm.prepare(alpha, beta, 0)) return status;
    return submit(handle, [=] {
        size_t size = size_of(type_c);
        for (int i = 0; i < count; i++) {
            gemm.run(static_cast<const char *>(a) + i * stride_a * size,
                     static_cast<const char *>(b) + i * stride_b * size, static_cast<char *>(c) + i * stride_c * size,
                     size);
        }
    });
}

cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                                   int k, const void *alpha, const void *const a[], cudaDataType_t type_a, int lda,
                                   const void *const b[], cudaDataType_t type_b, int ldb, const void *beta,
                                   void *const c[], cudaDataType_t type_c, int ldc, int count,
                                   cublasComputeType_t compute, cublasGemmAlgo_t)
{
    return cublasGemmGroupedBatchedEx(handle, &op_a, &op_b, &m, &n, &k, alpha, a, type_a, &lda, b, type_b, &ldb, beta,
                                      c, type_c, &ldc, 1, &count, compute);
}

cublasStatus_t cublasGemmGroupedBatchedEx(cublasHandle_t handle, const cublasOperation_t op_a[],
                                          const cublasOperation_t op_b[], const int m[], const int n[], const int k[],
                                          const void *alphas, const void *const a[], cudaDataType_t type_a,
                                          const int lda[], const void *const b[], cudaDataType_t type_b,
                                          const int ldb[], const void *betas, void *const c[], cudaDataType_t type_c,
                                          const int ldc[], int groups, const int counts[], cublasComputeType_t compute)
{
    for (int g = 0, first = 0; g < groups; first += counts[g++]) {
        Gemm gemm = {{op_a[g], m[g], k[g], type_a, lda[g]},
                     {op_b[g], k[g], n[g], type_b, ldb[g]},
                     {CUBLAS_OP_N, m[g], n[g], type_c, ldc[g]},
                     compute};
        if (cublasStatus_t status = gemm.prepare(alphas, betas, g)) return status;
        if (cublasStatus_t status = submit_pointers(handle, gemm, a + first, b + first, c + first, counts[g]))
            return status;
    }
    return CUBLAS_STATUS_SUCCESS;
}
