version: 1
package: cublas
title: the few cuBLAS functions that the example needs
docs: https://docs.nvidia.com/cuda/cublas/index.html
headers: [cublas_v2.h]
files: [cublas_api.h]
only: ['^cublas(Create|Destroy|SetStream|Sgemm)$']

library:
  linux: [libcublas.so.13]
  windows: [cublas64_13.dll]

names: {strip: [CUBLAS_, cublas]}
status: {type: cublasStatus_t, ok: CUBLAS_STATUS_SUCCESS}

pointers:
  # The matrices are in device memory, which is no place for a Go pointer.
  - {match: 'Sgemm.*\.[ABC]$', as: address}
