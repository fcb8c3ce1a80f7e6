package kernel_test

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/graph"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var paramTypes = []string{
	"int", "unsigned", "size_t", "long long", "short", "unsigned char", "char", "bool", "float", "double", "__half",
	"__nv_bfloat16", "Mode", "Pair", "float2", "float4", "float*", "const int*", "long*", "void*", "char*", "float4*",
	"Pair*", "float**", "__half*", "float3*", "uchar4*", "float***", "void**", "size_t*",
	"__nv_bfloat16*", "__half2*",
}

func kernelFor(param string) string {
	return "k_" + strings.NewReplacer(" ", "_", "*", "p").Replace(param)
}

// Each type has a kernel whose arguments fit on the stack, and one whose do not.
// The halves are declared here, since only their names matter and their headers take seconds.
func typedSource() string {
	source := `enum Mode { slow, fast }; struct Pair { int a, b; }; struct Tail { int words[64]; };
		struct __half { unsigned short x; }; struct __nv_bfloat16 { unsigned short x; };
		struct __half2 { __half x, y; };`
	for _, param := range paramTypes {
		source += fmt.Sprintf("\nextern \"C\" __global__ void %s(char, %s) {}", kernelFor(param), param)
		source += fmt.Sprintf("\nextern \"C\" __global__ void %s_large(char, %s, Tail) {}", kernelFor(param), param)
	}
	return source
}

// A launcher gives arg to a parameter of a C++ type, as the second argument.
type launcher func(param string, arg any) error

// eachWay runs test with the arguments on the stack and on the heap, on a new driver and an old one.
func eachWay(t *testing.T, test func(t *testing.T, e *Env, launch launcher)) {
	for _, version := range []int{13000, 12020} {
		for suffix, tail := range map[string][]any{"": nil, "_large": {[64]int32{}}} {
			t.Run(fmt.Sprint(version, suffix), func(t *testing.T) {
				e := Fake(t, cudatest.FakeOptions{DriverVersion: version})
				mod := Load(t, e.GPU, typedSource())
				test(t, e, func(param string, arg any) error {
					k := Must(mod.Kernel(kernelFor(param) + suffix))(t)
					return k.Grid(1).Block(1).Launch(e.Stream, append([]any{int8(1), arg}, tail...)...)
				})
			})
		}
	}
}

func lastArgument(e *Env, i int) string {
	all := e.Fake.Launches()
	return hex.EncodeToString(all[len(all)-1].Args[i])
}

func buffer[T any](e *Env) *mem.Buffer[T] { return Keep(mem.Alloc[T](e.GPU, 4))(e.T) }

type (
	mode     int
	Half     struct{ Bits uint16 }
	BFloat16 struct{ Bits uint16 }
	padded   struct {
		X, Y, Z float32
		_       [4]byte
	}
)

func TestValuesArriveAsTheParametersType(t *testing.T) {
	eachWay(t, func(t *testing.T, e *Env, launch launcher) {
		for _, c := range []struct {
			param string
			arg   any
			want  string
		}{
			{"int", 7, "07000000"}, {"int", math.MinInt32, "00000080"}, {"int", math.MaxInt32, "ffffff7f"},
			{"int", -2.0, "feffffff"}, {"int", int32(-1), "ffffffff"}, {"int", mode(3), "03000000"},
			{"unsigned", math.MaxUint32, "ffffffff"}, {"unsigned", uint32(5), "05000000"},
			{"size_t", math.MaxInt64, "ffffffffffffff7f"}, {"size_t", float64(1 << 63), "0000000000000080"},
			{"size_t", uintptr(1), "0100000000000000"}, {"size_t", mem.Address(2), "0200000000000000"},
			{"long long", -1, "ffffffffffffffff"}, {"long long", float64(-1 << 63), "0000000000000080"},
			{"short", -32768, "0080"}, {"unsigned char", 255, "ff"}, {"bool", true, "01"}, {"bool", 1, "01"},
			{"char", int8(-1), "ff"}, {"char", byte('a'), "61"}, {"char", 200, "c8"},
			{"float", 0.5, "0000003f"}, {"float", 2, "00000040"}, {"float", 0.1, "cdcccc3d"},
			{"float", math.Inf(-1), "000080ff"}, {"float", math.MaxFloat32, "ffff7f7f"},
			{"double", 2, "0000000000000040"}, {"double", 0.5, "000000000000e03f"},
			{"__half", 1, "003c"}, {"__half", -0.1, "66ae"}, {"__half", 65519.0, "ff7b"}, {"__half", 0, "0000"},
			{"__half", 0x1p-24, "0100"}, {"__half", 0x1p-25, "0000"}, {"__half", 2049, "0068"}, {"__half", 2047.9, "0068"},
			{"__half", math.Inf(1), "007c"}, {"__half", math.NaN(), "ff7f"},
			{"__half", mem.Float16(1), "0100"}, {"__half", Half{2}, "0200"},
			{"__nv_bfloat16", 0.1, "cd3d"}, {"__nv_bfloat16", -2, "00c0"}, {"__nv_bfloat16", BFloat16{3}, "0300"},
			{"__half", mem.NewFloat16(-0.1), "66ae"}, {"__nv_bfloat16", mem.NewBFloat16(0.1), "cd3d"},
			{"Mode", 1, "01000000"}, {"Mode", int32(1), "01000000"}, {"Mode", uint32(1), "01000000"},
			{"Pair", [2]int32{1, 2}, "0100000002000000"}, {"float2", complex64(2i), "0000000000000040"},
			{"float4", padded{Z: 2}, "00000000000000000000004000000000"}, {"float", [4]byte{1}, "01000000"},
			{"float*", mem.Ptr[float32](0), "0000000000000000"}, {"float*", mem.Address(0), "0000000000000000"},
			{"float*", mem.Null[int64](), "0000000000000000"},
		} {
			if err := launch(c.param, c.arg); err != nil {
				t.Errorf("%T %[1]v for %s: %v", c.arg, c.param, err)
			} else if got := lastArgument(e, 1); got != c.want {
				t.Errorf("%T %[1]v for %s arrived as %s, not %s", c.arg, c.param, got, c.want)
			}
		}
	})
}

func TestMemoryThatFits(t *testing.T) {
	eachWay(t, func(t *testing.T, e *Env, launch launcher) {
		floats := buffer[float32](e)
		for param, args := range map[string][]any{
			"float*": {
				floats, floats.Ptr(), buffer[byte](e), buffer[complex64](e), buffer[padded](e),
				Keep(mem.AllocPitched[float32](e.GPU, mem.Extent{Width: 4, Height: 4}))(t),
			},
			"float4*": {floats, buffer[[4]float32](e)}, "void*": {floats}, "char*": {floats}, "Pair*": {buffer[int32](e)},
			"const int*": {buffer[int32](e)}, "long*": {buffer[int64](e), buffer[int](e)},
			"float**": {buffer[mem.Ptr[float32]](e)}, "__half*": {buffer[mem.Float16](e), buffer[Half](e), mem.Ptr[Half](0)},
			"__nv_bfloat16*": {buffer[mem.BFloat16](e), buffer[BFloat16](e), mem.Ptr[mem.BFloat16](0)},
			"__half2*":       {buffer[struct{ X, Y mem.Float16 }](e), buffer[mem.Float16](e)},
		} {
			for _, arg := range args {
				OK(t, launch(param, arg))
			}
		}
		OK(t, launch("float*", floats))
		Equal(t, lastArgument(e, 1), hex.EncodeToString(littleEndian(uint64(floats.Ptr()))))
	})
}

func TestArgumentsOfAnotherTypeAreRefused(t *testing.T) {
	eachWay(t, func(t *testing.T, e *Env, launch launcher) {
		floats := buffer[float32](e)
		array := Keep(mem.NewArray[float32](e.GPU, mem.Extent{Width: 4, Height: 4}, mem.ArrayOptions{}))(t)
		texture := Keep(array.NewTexture(mem.TextureOptions{}))(t)
		for param, args := range map[string][]any{
			"int":       {float32(7), uint32(7), int64(7), int16(7), 1 << 31, -1<<31 - 1, 0.5, math.NaN(), math.Inf(1), floats},
			"unsigned":  {int32(7), -1, 1 << 32, -1.0},
			"size_t":    {floats, -1, int64(1), float64(1 << 64), mem.Null[byte]()},
			"long long": {uint64(1), float64(1 << 63), texture},
			"short":     {32768, uint16(1)}, "unsigned char": {256, -1, int8(1), true}, "bool": {2, byte(1)},
			"float": {int32(1), 1e39, struct{ N int32 }{}}, "double": {int64(1), float32(1), floats, complex64(1)},
			"__half": {65520, 1e300, mem.BFloat16(1), BFloat16{}, int16(1)}, "__nv_bfloat16": {1e39, Half{}, mem.Float16(1)},
			"Mode": {float32(1), 1 << 32}, "Pair": {2, int32(1)}, "float2": {2, 2.0}, "float4": {[4]int32{}, [3]float32{}},
			"float*": {
				buffer[float64](e), buffer[int32](e), buffer[float64](e).Ptr(), 4, 0.5, uint64(4), texture,
				Keep(mem.AllocPitched[int32](e.GPU, mem.Extent{Width: 4, Height: 4}))(t),
			},
			"const int*": {buffer[uint32](e), buffer[int](e), buffer[padded](e)}, "float4*": {buffer[float64](e)},
			"float**": {floats}, "__half*": {floats, buffer[mem.BFloat16](e)},
		} {
			for _, arg := range args {
				takes := strings.Replace(param, "size_t", "unsigned long", 1)
				for range 2 { // the second has the remembered verdict
					Fails(t, launch(param, arg), cuda.ErrInvalidValue, "launch "+kernelFor(param), "argument 2", fmt.Sprintf("%T", arg), takes)
				}
			}
		}
		Equal(t, len(e.Fake.Launches()), 0)
		OK(t, launch("size_t", texture))
	})
}

func TestElementsAreCheckedAtEveryDepth(t *testing.T) {
	type (
		floats  = mem.Ptr[float32]
		doubles = mem.Ptr[float64]
		xyz     struct{ X, Y, Z float32 }
		count   int32
		chain   struct{ Next mem.Ptr[chain] }
	)
	eachWay(t, func(t *testing.T, e *Env, launch launcher) {
		for param, c := range map[string]struct{ fit, refused []any }{
			"const int*": {
				[]any{mem.Ptr[[4]int32](0), mem.Ptr[[3]byte](0), mem.Ptr[count](0), mem.Ptr[struct{ A, B count }](0)},
				[]any{mem.Ptr[[4]float32](0), mem.Ptr[[2][2]uint32](0), mem.Ptr[floats](0), mem.Ptr[mem.Address](0),
					mem.Ptr[mode](0), mem.Ptr[xyz](0), mem.Ptr[chain](0)},
			},
			"__half*": {[]any{mem.Ptr[[2]mem.Float16](0)}, []any{mem.Ptr[[2]mem.BFloat16](0)}},
			"float4*": {
				[]any{buffer[complex64](e), buffer[padded](e), buffer[[4][3]float32](e), buffer[[3]byte](e), floats(0)},
				[]any{buffer[[3]float32](e), buffer[xyz](e), mem.Ptr[[3]float32](0)},
			},
			"float3*": {
				[]any{buffer[float32](e), buffer[xyz](e), buffer[[6]float32](e), mem.Ptr[[3]float32](0)},
				[]any{buffer[[4]float32](e), buffer[padded](e), buffer[complex64](e)},
			},
			"uchar4*": {[]any{buffer[byte](e), buffer[[4]byte](e)}, []any{buffer[[3]byte](e)}},
			"float**": {
				[]any{buffer[mem.Address](e), buffer[mem.Ptr[byte]](e), buffer[mem.Ptr[xyz]](e), mem.Ptr[[2]floats](0)},
				[]any{buffer[doubles](e), buffer[[2]doubles](e), buffer[struct{ P doubles }](e), mem.Ptr[doubles](0), buffer[mem.Ptr[floats]](e)},
			},
			"float***": {[]any{buffer[mem.Ptr[floats]](e)}, []any{buffer[mem.Ptr[doubles]](e), buffer[floats](e)}},
			"void**":   {fit: []any{buffer[doubles](e), mem.Ptr[doubles](0)}},
			"size_t*":  {fit: []any{buffer[doubles](e), mem.Ptr[doubles](0)}},
			"Pair*":    {fit: []any{buffer[[3]float32](e), mem.Ptr[doubles](0)}},
		} {
			for _, arg := range c.fit {
				if err := launch(param, arg); err != nil {
					t.Error(err)
				}
			}
			for _, arg := range c.refused {
				Fails(t, launch(param, arg), cuda.ErrInvalidValue, "argument 2", fmt.Sprintf("%T", arg), "takes "+param)
			}
		}
	})
}

func TestConvertedArgumentsReachAKernel(t *testing.T) {
	Each(t, func(t *testing.T, e *Env) {
		sum, data := Keep(mem.Alloc[float64](e.GPU, 1))(t), Keep(mem.Upload(e.Stream, []float32{1, 2}))(t)
		OK(t, e.Kernel("mixed").Grid(1).Block(1).Launch(e.Stream, sum, 3, 2, -700, true))
		OK(t, e.Kernel("add").Cover(2).Launch(e.Stream, data, 0.5, 1))
		if e.Fake != nil {
			Equal(t, []string{lastArgument(e, 1), lastArgument(e, 2)}, []string{"0000003f", "01000000"})
			return
		}
		Equal(t, Must(sum.Download(t.Context(), e.Stream))(t), []float64{-694})
		Equal(t, Must(data.Download(t.Context(), e.Stream))(t), []float32{1.5, 2})
	})
}

func TestAGraphsKernelIsCheckedAndConverted(t *testing.T) {
	Each(t, func(t *testing.T, e *Env) {
		g, add := Keep(graph.New(e.GPU))(t), e.Kernel("add").Cover(1)
		data := Keep(mem.Upload(e.Stream, []float32{1}))(t)
		Fails(t, Err(g.Add(graph.Kernel(add, data, int32(2), 1))), cuda.ErrInvalidValue, "argument 2 is a int32", "takes float")
		Must(g.Add(graph.Kernel(add, data, 2, 1)))(t)
		OK(t, Keep(g.Instantiate(graph.ExecOptions{}))(t).Launch(e.Stream))
		if got := Must(data.Download(t.Context(), e.Stream))(t); e.Fake == nil {
			Equal(t, got, []float32{3})
		} else {
			Equal(t, lastArgument(e, 1), "00000040")
		}
	})
}

func TestOneParameterTakesManyTypesAtOnce(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	add := e.Kernel("add").Cover(1)
	var running sync.WaitGroup
	for _, arg := range []any{2, 2.0, float32(2), mode(2), [1]float32{2}} {
		running.Go(func() {
			for range 50 {
				if err := add.Launch(e.Stream, mem.Null[float32](), arg, 0); err != nil {
					t.Error(err)
				}
				Fails(t, add.Launch(e.Stream, mem.Null[float32](), int32(2), 0), cuda.ErrInvalidValue)
			}
		})
	}
	running.Wait()
	arrived := map[string]int{}
	for _, l := range e.Fake.Launches() {
		arrived[hex.EncodeToString(l.Args[1])]++
	}
	Equal(t, arrived, map[string]int{"00000040": 250})
}

func BenchmarkLaunch(b *testing.B) {
	cudatest.NewFake(b, cudatest.FakeOptions{}).RecordLaunches(false)
	gpu := Keep(cuda.Open(0))(b)
	s, x := Keep(gpu.NewStream())(b), Keep(mem.Alloc[float32](gpu, 1))(b)
	k := Must(Load(b, gpu, `extern "C" __global__ void k(float *y, const float *x, float a, int n) {}`).Kernel("k"))(b)
	// An empty grid has every check and no call of the driver, so this is our own share.
	for name, launch := range map[string]func(config kernel.Config, n int) error{
		"exact":     func(config kernel.Config, n int) error { return config.Launch(s, x, x, float32(2), int32(n)) },
		"converted": func(config kernel.Config, n int) error { return config.Launch(s, x, x, 2.0, n) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				if err := launch(k.Cover(0).Block(32), n); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
