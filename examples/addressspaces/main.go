// Command addressspaces runs a kernel that includes CCCL, and reports which address space each of its pointers is in.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// The compiler finds CCCL's headers by itself.
const source = `#include <cuda/std/array>
#include <cuda/std/cstdint>

enum class Space : cuda::std::int32_t { unknown, global, shared, constant, local };

// The pointer is volatile so that the GPU answers, and not the optimiser.
__device__ Space spaceOf(const void *volatile p) {
	return __isGlobal(p) ? Space::global : __isShared(p) ? Space::shared :
		__isConstant(p) ? Space::constant : __isLocal(p) ? Space::local : Space::unknown;
}

__constant__ int table[4];

extern "C" __global__ void classify(Space *spaces) {
	__shared__ int tile[4];
	int scratch[4];
	cuda::std::array<const void *, 4> pointers{spaces, tile, table, scratch};
	for (const void *p : pointers) *spaces++ = spaceOf(p);
}`

var spaceNames = []string{"unknown", "global", "shared", "constant", "local"}

func main() {
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()

	spaces := demo.Must(mem.Alloc[int32](gpu, 4))
	defer spaces.Close()
	demo.Check(demo.Must(mod.Kernel("classify")).Grid(1).Block(1).Launch(s, spaces))
	got := demo.Must(spaces.Download(context.Background(), s))
	for i, pointer := range []struct{ what, want string }{
		{"a buffer", "global"}, {"a __shared__ array", "shared"}, {"a __constant__ array", "constant"}, {"a thread's array", "local"},
	} {
		demo.Expect("the space of "+pointer.what, spaceNames[got[i]], pointer.want)
		fmt.Println(pointer.what, "is in", spaceNames[got[i]], "memory")
	}
}
