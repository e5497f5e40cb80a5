/* kernels.cuh: the entries of the Backend table. backend.h says what each computes. */
#pragma once

#include "cuda/common.cuh"

bool gpu_pointwise(Backend *self, const Launch *launch, const PointwiseProgram *program, Error *err);
bool gpu_pointwise_pair(Backend *self, const Launch *launch, const PointwiseProgram *program, int other, Error *err);
bool gpu_copy(Backend *self, const Launch *launch, Error *err);
bool gpu_join(Backend *self, const Launch *launch, int rank, Error *err);
bool gpu_iota(Backend *self, const Launch *launch, Error *err);
bool gpu_random(Backend *self, const Launch *launch, Distribution distribution, Error *err);
bool gpu_reduce(Backend *self, const Launch *launch, Combine combine, Error *err); /* Also reduce_index. */
bool gpu_reduce_fused(Backend *self, const Launch *launch, const PointwiseProgram *program, Combine combine,
                      bool with_indices, Error *err);
bool gpu_scan(Backend *self, const Launch *launch, Combine combine, Error *err);
bool gpu_sort(Backend *self, const Launch *launch, bool descending, Error *err);
bool gpu_nonzero(Backend *self, const Launch *launch, Error *err);
bool gpu_gather(Backend *self, const Launch *launch, bool wrap, Error *err);
bool gpu_scatter(Backend *self, const Launch *launch, Combine combine, bool wrap, Error *err);
bool gpu_matmul(Backend *self, const Launch *launch, Error *err);
bool gpu_matmul_int8(Backend *self, const Launch *launch, Error *err);
bool gpu_convolve(Backend *self, const Launch *launch, const Convolution *window, Error *err);
bool gpu_softmax(Backend *self, const Launch *launch, SoftmaxKind kind, Error *err);
bool gpu_normalize(Backend *self, const Launch *launch, bool centre, double epsilon, Error *err);
bool gpu_attention(Backend *self, const Launch *launch, Scoring scoring, Error *err);
bool gpu_fourier(Backend *self, const Launch *launch, Fourier transform, Error *err);
bool gpu_lu(Backend *self, const Launch *launch, Error *err);
bool gpu_cholesky(Backend *self, const Launch *launch, Error *err);
bool gpu_solve_triangular(Backend *self, const Launch *launch, Triangle triangle, Error *err);
bool gpu_iterate(Backend *self, const Circuit *circuit, void *cells, int count, Error *err);
