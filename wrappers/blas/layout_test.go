package blas

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/bindings/cublaslt"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// drawLayout returns a checked batch at a made-up address. scale widens its gaps.
func drawLayout(t *rapid.T, k *kind, rows, cols, count, scale int) layout {
	small := func(name string, most int) int { return rapid.IntRange(0, most).Draw(t, name) }
	l := layout{view: new(core.View), kind: k, rows: rows, cols: cols, count: count, batch: true}
	l.transposed, l.step = rapid.Bool().Draw(t, "transposed"), small("step", 30)
	l.stride = rapid.SampledFrom([]int{0, 4, 9, 9, 9}).Draw(t, "stride")
	l.stride, l.step = l.stride*scale, l.step*scale
	l.view.BindMemory(nil, nil, mem.Address(k.size*small("start", 40)), 4096*scale, nil)
	if err := l.check(); err != nil {
		t.Fatal(err)
	}
	return l
}

// inputKinds are those that give a float32.
var inputKinds = rapid.SampledFrom([]*kind{&float32Kind, &float16Kind})

func (l *layout) addressOf(matrix, i, j int) int {
	if l.transposed {
		i, j = j, i
	}
	return int(l.address()) + l.kind.size*(matrix*l.step+i*l.stride+j)
}

// addresses returns where each pair of the layout's bytes starts.
func (l *layout) addresses() map[int]bool {
	all := map[int]bool{}
	for n := range l.count * l.rows * l.cols {
		for offset := 0; offset < l.kind.size; offset += 2 {
			all[l.addressOf(n/(l.rows*l.cols), n/l.cols%l.rows, n%l.cols)+offset] = true
		}
	}
	return all
}

func TestNoOverlapIsMissed(t *testing.T) {
	size := rapid.IntRange(0, 4)
	rapid.Check(t, func(t *rapid.T) {
		draw := func() layout {
			k := inputKinds.Draw(t, "kind")
			return drawLayout(t, k, size.Draw(t, "rows"), size.Draw(t, "cols"), size.Draw(t, "count"), 1)
		}
		for range 200 {
			a, b := draw(), draw()
			inA := a.addresses()
			if len(inA) < a.count*a.rows*a.cols*a.kind.size/2 && !a.overlapsItself() {
				t.Fatalf("%+v overlaps itself", a)
			}
			for address := range b.addresses() {
				if inA[address] && !a.mayOverlap(&b) {
					t.Fatalf("%+v and %+v share %d", a, b, address)
				}
			}
		}
	})
}

func TestBlocksSideBySideDoNotOverlap(t *testing.T) {
	block := func(i, j, rows, cols int) *layout {
		l := &layout{view: new(core.View), kind: &float32Kind, rows: rows, cols: cols, stride: 10}
		l.view.BindMemory(nil, nil, mem.Address(4*(10*i+j)), 400, nil)
		if err := l.check(); err != nil {
			t.Fatal(err)
		}
		return l
	}
	middle := block(2, 3, 4, 4)
	for _, other := range []*layout{block(0, 0, 9, 3), block(0, 7, 9, 3), block(3, 7, 1, 3), block(6, 0, 2, 10)} {
		if middle.mayOverlap(other) || other.mayOverlap(middle) {
			t.Errorf("%s at %d overlaps the middle", other.shape(), other.address()/4)
		}
	}
}

// Each term that a column-major library would multiply is one that the row-major product has.
func TestTheLibraryIsGivenTheSameProduct(t *testing.T) {
	size := rapid.IntRange(1, 4)
	rapid.Check(t, func(t *rapid.T) {
		m, n, k, count := size.Draw(t, "m"), size.Draw(t, "n"), size.Draw(t, "k"), size.Draw(t, "count")
		scale := rapid.SampledFrom([]int{1, 100_000_000, 200_000_000}).Draw(t, "scale") // with which it goes in parts
		input := inputKinds.Draw(t, "kind")
		p := product{
			c: drawLayout(t, &float32Kind, m, n, count, scale),
			a: drawLayout(t, input, m, k, count, scale),
			b: drawLayout(t, input, k, n, 1, scale),
		}
		if err := p.check(&Options{}, &matrixNames); err != nil {
			if scale == 1 || !strings.Contains(err.Error(), "terms span more") {
				t.Fatal(err)
			}
			return
		}
		var g gemm
		g.describe(&p, &Options{})
		const bias = 1 << 20
		g.bias = bias
		terms := map[[4]int]int{}
		note := func(c, a, b, bias, change int) { terms[[4]int{c, min(a, b), max(a, b), bias}] += change }
		for x := range count * m * n * k {
			matrix, i, j, l := x/(m*n*k), x/(n*k)%m, x/k%n, x%k
			inLine := map[bool]int{false: j, true: i}[p.c.transposed]
			note(p.c.addressOf(matrix, i, j), p.a.addressOf(matrix, i, l), p.b.addressOf(0, l, j), bias+4*inLine, 1)
		}
		_ = g.inParts(func(g gemm) error {
			for x := range g.count * g.m * g.n * g.k {
				matrix, i, j, l := x/(g.m*g.n*g.k), x/(g.n*g.k)%g.m, x/g.k%g.n, x%g.k
				at := func(start mem.Ptr[byte], s side, size int, row, col int32) int {
					if s.op != cublas.OpN {
						row, col = col, row
					}
					index := int(matrix)*int(s.step) + int(col)*int(s.stride) + int(row)
					if index >= maxSpan {
						t.Fatalf("%+v is too large", g)
					}
					return int(start) + size*index
				}
				a, b := at(g.addressA, g.a, input.size, i, l), at(g.addressB, g.b, input.size, l, j)
				note(at(g.addressC, g.c, 4, i, j), a, b, int(g.bias)+4*int(i), -1)
			}
			return nil
		})
		for term, n := range terms {
			if n != 0 {
				t.Fatalf("%+v is wrong about the term %v", g, term)
			}
		}
	})
}

func TestEachOperandIsAlignedByItsOwnType(t *testing.T) {
	g := gemm{addressA: 1024, addressB: 1024, addressC: 1024, bias: 1032}
	g.input, g.result = &float16Kind, &float32Kind
	g.a.step, g.b.step, g.c.step = 3, 4, 4
	var key planKey
	key.describe(&g, cublaslt.EpilogueBias)
	got := []uint32{key.alignA, key.alignB, key.alignC, key.alignBias}
	if want := []uint32{2, 8, 16, 8}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestJudgingPivots(t *testing.T) {
	for _, test := range []struct {
		report    int
		pivots    []float64
		tolerance float64
		want      string
	}{
		{0, []float64{4, 0.5}, 0.1, ""},
		{0, []float64{4, 1e-300}, -1, ""},
		{2, []float64{4, 0}, 0.1, ": the factoring failed at pivot 1"},
		{0, []float64{4, math.NaN()}, -1, ": pivot 1 is NaN"},
		{0, []float64{math.Inf(1), 1}, -1, ": pivot 0 is +Inf"},
		{0, []float64{-1}, -1, ": pivot 0 is -1"},
		{0, []float64{4, 0.25}, 0.1,
			" at this precision: pivot 1 is 0.25 and the largest is 4; see FactorOptions.Tolerance"},
	} {
		err := luMethod.judge(test.report, test.pivots, test.tolerance)
		if test.want == "" && err == nil {
			continue
		}
		if !errors.Is(err, ErrSingular) || err.Error() != "the matrix is singular"+test.want {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestLongVectorsGoInParts(t *testing.T) {
	for _, test := range []struct {
		length, stride int
		want           [][2]int
	}{
		{5, 1, [][2]int{{0, 5}}},
		{4_000_000_001, 1, [][2]int{{0, 2e9}, {2e9, 2e9}, {4e9, 1}}},
		{3, 1e9, [][2]int{{0, 2}, {2, 1}}},
		{2, 3e9, [][2]int{{0, 1}, {1, 1}}},
	} {
		var got [][2]int
		err := inParts(test.length, test.stride, func(first, n int) error {
			got = append(got, [2]int{first, n})
			return nil
		})
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%+v: %v, %v", test, got, err)
		}
	}
}
