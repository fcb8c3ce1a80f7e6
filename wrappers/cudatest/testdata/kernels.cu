// The source of the images in this folder, which NVRTC and nvFatbin 12.9 built:
//
//   kernels.ptx        -arch=sm_90, less its comments
//   kernels.cubin      -arch=sm_90, by NVRTC 13.0, whose ELF header is of the newer form
//   kernels12.cubin    -arch=sm_90
//   plain.fatbin       a cubin for sm_100 and the PTX for sm_90, with -compress=false
//   compressed.fatbin  the same, with -compress-all

struct __align__(16) Quad { int v[4]; };
__device__ int counter = 7;
__constant__ float table[3] = {1, 2, 3};
__device__ double zeros[5];
__managed__ int tally = 5;
__device__ __noinline__ int helper(int x) { return x * counter; }
extern "C" __global__ void mixed(float *p, char c, Quad q, short s, double d) { p[0] = c + q.v[1] + s + d + table[c] + helper(s) + tally + zeros[c]; }
extern "C" __global__ void empty() {}
extern "C" __global__ void __launch_bounds__(128) bounded(int *p) { __shared__ int tile[256]; tile[threadIdx.x] = *p; __syncthreads(); *p = tile[*p]; }
extern "C" __global__ void __cluster_dims__(2, 1, 1) paired(int *p) { *p = 1; }
struct Big { char b[8000]; };
extern "C" __global__ void big(int *p, Big b) { *p = b.b[*p]; }
