// A stand-in for cuBLAS that computes nothing, and fails a call that breaks the library's rules.
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

enum { ok = 0, not_initialized = 1, alloc_failed = 3, invalid_value = 7, internal_error = 14, not_supported = 15 };
enum { r32f = 0, r16f = 2, r16bf = 14, compute_32f = 68 };

typedef struct {
	atomic_int users;
	uint64_t stream, workspace;
	int math, pointers;
} handle;

static atomic_int live, settings;

int cublasCreate_v2(handle **h) {
	*h = calloc(1, sizeof **h);
	live++;
	return ok;
}

int cublasDestroy_v2(handle *h) {
	free(h);
	live--;
	return ok;
}

int cublasSetStream_v2(handle *h, uint64_t stream) {
	h->stream = stream, h->workspace = 0;
	settings++;
	return ok;
}

int cublasSetWorkspace_v2(handle *h, uint64_t workspace, size_t size) {
	h->workspace = workspace;
	settings++;
	return size >= 16 << 10 ? ok : invalid_value;
}

int cublasSetMathMode(handle *h, int math) { return h->math = math, ok; }
int cublasSetPointerMode_v2(handle *h, int pointers) { return h->pointers = pointers, ok; }

// The tests read the counts through these two.
int cublasGetVersion_v2(handle *h, int *count) { return *count = live, ok; }
int cublasGetSmCountTarget(handle *h, int *count) { return *count = settings, ok; }

// A call leaves its stream and its workspace at the start of its result, which the fake driver keeps on the host.
static int run(handle *h, int pointers, uint64_t *result) {
	if (h->users++) return internal_error;
	int ready = h->workspace && h->math == 16 && h->pointers == pointers;
	if (result) result[0] = h->stream, result[1] = h->workspace;
	h->users--;
	return ready ? ok : not_initialized;
}

// A product leaves its types behind those, a byte for each. It takes the types that the manual lists for real numbers.
static int multiply(handle *h, float alpha, int a, int b, int c, int compute, uint64_t *result) {
	int half = a == r16f || a == r16bf;
	if (a != b || (c != a && !(half && c == r32f)) || (half && compute != compute_32f)) return not_supported;
	if (alpha < 0) return alloc_failed;
	result[2] = a | b << 8 | c << 16;
	return run(h, 0, result);
}

int cublasGemmEx(handle *h, int op_a, int op_b, int m, int n, int k, float *alpha, void *a, int type_a, int stride_a,
	void *b, int type_b, int stride_b, float *beta, uint64_t *c, int type_c, int stride_c, int compute) {
	return multiply(h, *alpha, type_a, type_b, type_c, compute, c);
}

int cublasGemmStridedBatchedEx(handle *h, int op_a, int op_b, int m, int n, int k, float *alpha,
	void *a, int type_a, int stride_a, int64_t step_a, void *b, int type_b, int stride_b, int64_t step_b,
	float *beta, uint64_t *c, int type_c, int stride_c, int64_t step_c, int count, int compute) {
	return multiply(h, *alpha, type_a, type_b, type_c, compute, c);
}

int cublasDotEx_64(handle *h) { return run(h, 1, 0); }

// The same file stands in for cuBLASLt, whose handles and descriptors count as live too.
static int create(void **object) { return cublasCreate_v2((handle **)object); }

typedef struct {
	int64_t stride;
	int type;
} layout;

int cublasLtCreate(void **h) { return create(h); }
int cublasLtMatmulDescCreate(int **product, int compute) { return create((void **)product), **product = compute, ok; }
int cublasLtMatmulPreferenceCreate(void **wishes) { return create(wishes); }
int cublasLtDestroy(void *h) { return cublasDestroy_v2(h); }
int cublasLtMatmulDescDestroy(void *product) { return cublasDestroy_v2(product); }
int cublasLtMatmulPreferenceDestroy(void *wishes) { return cublasDestroy_v2(wishes); }
int cublasLtMatrixLayoutDestroy(void *l) { return cublasDestroy_v2(l); }
int cublasLtMatmulDescSetAttribute(void) { return settings++, ok; }
int cublasLtMatmulPreferenceSetAttribute(void) { return ok; }
int cublasLtMatrixLayoutSetAttribute(void) { return ok; }

int cublasLtMatrixLayoutCreate(layout **l, int type, uint64_t rows, uint64_t cols, int64_t stride) {
	create((void **)l);
	return **l = (layout){stride, type}, ok;
}

// It has no kernel for a result with a stride of 3, so that those products reach the other library.
int cublasLtMatmulAlgoGetHeuristic(void *h, void *product, void *a, void *b, layout *c, void *d, void *wishes,
	int most, void *results, int *found) {
	return *found = c->stride != 3, ok;
}

int cublasLtMatmul(handle *h, int *compute, float *alpha, void *a, layout *layout_a, void *b, layout *layout_b,
	float *beta, void *c, layout *layout_c, uint64_t *d, layout *layout_d, void *algorithm, uint64_t workspace,
	size_t size, uint64_t stream) {
	h->stream = stream, h->workspace = workspace, h->math = 16;
	return multiply(h, *alpha, layout_a->type, layout_b->type, layout_d->type, *compute, d);
}

// It stands in for the handles of cuSOLVER too.
int cusolverDnCreate(void **h) { return create(h); }
int cusolverDnCreateParams(void **params) { return create(params); }
int cusolverDnDestroy(void *h) { return cublasDestroy_v2(h); }
int cusolverDnDestroyParams(void *params) { return cublasDestroy_v2(params); }
int cusolverDnSetStream(handle *h, uint64_t stream) { return h->stream = stream, ok; }
