// The hard cases of "cudagen kernels". They live among the wrappers so that their tests travel to a GPU.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum Mode { OFF, FAST = 7, BACK = -3 };
enum class Tint : unsigned char { red = 1, blue = 200 };

struct Inner { char tag; double weight; short pair[2]; };
struct Base { double first; char last; __device__ Base() {} }; // its tail is reused
struct __attribute__((packed)) Packed { char c; int misaligned; };
struct Far { int unread; double alsoUnread; };                  // only ever pointed to
struct Near { Far *far; };

struct __align__(16) Awkward : Base {
	char inTail;
	bool yes;
	Inner inner[2];
	float3 three;
	float4 four;
	uchar2 two;
	__half half;
	__half2 halves;
	__nv_bfloat16 brain;
	int grid[2][3];
	Mode mode;
	Tint tint;
	const float *values;
	Awkward *self;
	Near *near;
	union { int asInt; float asFloat; };
	struct { short depth; } unnamed;
	char beforeBits[2];
	unsigned low : 3;
	int negative : 11;
	bool flag : 1;
	Packed packed;
	long long big;
	unsigned short tail;
};

__device__ void fields(const Awkward &a, double *out) {
	double all[] = {
		a.first, double(a.last), double(a.inTail), double(a.yes),
		double(a.inner[0].tag), a.inner[0].weight, double(a.inner[0].pair[0]), double(a.inner[0].pair[1]),
		double(a.inner[1].tag), a.inner[1].weight, double(a.inner[1].pair[0]), double(a.inner[1].pair[1]),
		a.three.x, a.three.y, a.three.z, a.four.x, a.four.y, a.four.z, a.four.w, double(a.two.x), double(a.two.y),
		__half2float(a.half), __low2float(a.halves), __high2float(a.halves), __bfloat162float(a.brain),
		double(a.grid[0][0]), double(a.grid[0][1]), double(a.grid[0][2]), double(a.grid[1][0]), double(a.grid[1][1]), double(a.grid[1][2]),
		double(a.mode), double(int(a.tint)), a.values[1], double(size_t(a.self)), double(size_t(a.near)),
		a.asFloat, double(a.asInt), double(a.unnamed.depth), double(a.beforeBits[0]), double(a.beforeBits[1]),
		double(a.low), double(a.negative), double(a.flag), double(a.packed.c), double(a.packed.misaligned), double(a.big), double(a.tail),
	};
	for (double v : all) *out++ = v;
}

extern "C" __global__ void echo(char before, Awkward a, short after, double *out) {
	out[0] = before;
	out[1] = after;
	fields(a, out + 2);
}

__global__ void echo_second(const Awkward *list, double *out) { fields(list[1], out); }

struct Large { int words[500]; };
__global__ void last_word(Large large, int *out) { *out = large.words[499]; }

__global__ void narrow(const float *in, __half *halves, __nv_bfloat16 *brains, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) halves[i] = __float2half(in[i]), brains[i] = __float2bfloat16(in[i]);
}

namespace ops {
__constant__ float bias[2];
static __device__ unsigned calls;

__global__ void fill(float *out, float value) { out[threadIdx.x] = value + bias[1]; atomicAdd(&calls, 1); }
__global__ void fill(int *out, int value) { out[threadIdx.x] = value; atomicAdd(&calls, 1); }
}

__managed__ Inner shared_inner = {'m', 2.5, {3, 4}};

namespace {
__global__ void hidden(int *out) { *out = shared_inner.pair[1]; }
}
static __global__ void local(int *out) { *out = 9; }

template <class T> __global__ void scale(T *data, T by) { data[threadIdx.x] *= by; }

__global__ void sample(cudaTextureObject_t from, cudaSurfaceObject_t to) {
	surf2Dwrite(2 * tex2D<float>(from, threadIdx.x + 0.5f, 0.5f), to, threadIdx.x * sizeof(float), 0);
}

// cuda.h needs the host's C library, which NVRTC lacks.
struct __align__(64) CUtensorMap { unsigned long long opaque[16]; };

__global__ void map_words(int before, const __grid_constant__ CUtensorMap map, int after, unsigned long long *out) {
	for (int i = 0; i < 16; i++) out[i] = map.opaque[i];
	out[16] = before;
	out[17] = after;
}
