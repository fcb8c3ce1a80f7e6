// A C++ program, which nvcc builds as it is. Its main is of no use to Go, but says which instance to make.
#include <iostream>
#include <numeric>
#include <vector>

constexpr int Tile = 16;

template <class T> __global__ void transpose(const T *in, T *out, int rows, int columns) {
	__shared__ T tile[Tile][Tile + 1];
	int row = blockIdx.y * Tile + threadIdx.y, column = blockIdx.x * Tile + threadIdx.x;
	if (row < rows && column < columns) tile[threadIdx.y][threadIdx.x] = in[row * columns + column];
	__syncthreads();
	row = blockIdx.y * Tile + threadIdx.x, column = blockIdx.x * Tile + threadIdx.y;
	if (row < rows && column < columns) out[column * rows + row] = tile[threadIdx.x][threadIdx.y];
}

int main() {
	const int side = 2 * Tile;
	std::vector<float> host(side * side);
	std::iota(host.begin(), host.end(), 0.0f);
	const size_t bytes = host.size() * sizeof(float);
	float *in, *out;
	cudaMalloc(&in, bytes);
	cudaMalloc(&out, bytes);
	cudaMemcpy(in, host.data(), bytes, cudaMemcpyHostToDevice);
	transpose<<<dim3(2, 2), dim3(Tile, Tile)>>>(in, out, side, side);
	cudaError_t status = cudaMemcpy(host.data(), out, bytes, cudaMemcpyDeviceToHost);
	std::cout << cudaGetErrorString(status) << ": " << host[1] << '\n';
	return status != cudaSuccess;
}
