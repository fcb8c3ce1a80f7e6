struct Body {
	float3 position;
	float mass;
	float3 velocity;
};

struct Physics {
	float step;      // of time
	float softening; // added to each squared distance
};

__constant__ Physics physics;

// The threads of a block take turns to bring TILE bodies into shared memory.
constexpr int TILE = 256;

// advance moves every body by one step.
__global__ void __launch_bounds__(TILE) advance(const Body *now, Body *next, int n) {
	__shared__ float4 tile[TILE];
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	Body me = now[min(i, n - 1)];
	float3 pull = {};
	for (int first = 0; first < n; first += TILE) {
		int count = min(TILE, n - first);
		for (int j = threadIdx.x; j < count; j += blockDim.x) {
			Body b = now[first + j];
			tile[j] = {b.position.x, b.position.y, b.position.z, b.mass};
		}
		__syncthreads();
		float3 part = {}; // added one by one to a large sum, faint pulls would be rounded away
		for (int j = 0; j < count; j++) {
			float x = tile[j].x - me.position.x, y = tile[j].y - me.position.y, z = tile[j].z - me.position.z;
			float inverse = rsqrtf(x * x + y * y + z * z + physics.softening);
			float f = tile[j].w * inverse * inverse * inverse;
			part = {part.x + f * x, part.y + f * y, part.z + f * z};
		}
		pull = {pull.x + part.x, pull.y + part.y, pull.z + part.z};
		__syncthreads();
	}
	float t = physics.step;
	float3 v = {me.velocity.x + t * pull.x, me.velocity.y + t * pull.y, me.velocity.z + t * pull.z};
	if (i < n) next[i] = {{me.position.x + t * v.x, me.position.y + t * v.y, me.position.z + t * v.z}, me.mass, v};
}

struct Canvas {
	unsigned *counts; // side rows of side pixels
	int side;
	float radius;     // of the part of space that it shows
};

// plot counts the bodies in each pixel, seen from above.
__global__ void plot(const Body *bodies, int n, Canvas canvas) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i >= n) return;
	float x = (1 + bodies[i].position.x / canvas.radius) * canvas.side / 2;
	float y = (1 - bodies[i].position.y / canvas.radius) * canvas.side / 2;
	if (x >= 0 && x < canvas.side && y >= 0 && y < canvas.side) atomicAdd(&canvas.counts[int(y) * canvas.side + int(x)], 1);
}
