version: 1
package: cublas
headers: [cublas_v2.h]
files: [cublas_api.h]
library: {linux: ['libcublas.so.{major}'], windows: ['cublas64_{major}.dll']}
names: {strip: [CUBLAS_, cublas, cu]}
status: {type: cublasStatus_t, ok: CUBLAS_STATUS_SUCCESS}
pointers:
  - {match: '\.(A|B|C|AP|x|y|[ABCxy]array)$', as: address}
