package random_test

import (
	"errors"
	"math"
	"path/filepath"
	"testing"

	"github.com/cudagen/cudagen/internal/testing/fakelibs"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/mem"
	"github.com/cudagen/cudagen/wrappers/random"
)

func TestBadArguments(t *testing.T) {
	e := fakelibs.Env(t, cudatest.FakeOptions{})
	s, g, x, ints := e.Stream, seeded(e, 1), alloc[float32](e, 4), alloc[int8](e, 4)
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for phrase, err := range map[string]error{
		"the mean NaN":                           random.Normal(s, g, x, nan, 1),
		"the mean -Inf":                          random.Normal(s, g, x, -inf, 1),
		"deviation -1 is negative":               random.Normal(s, g, x, 0, -1),
		"deviation NaN":                          random.Normal(s, g, x, 0, nan),
		"deviation +Inf":                         random.Normal(s, g, x, 0, inf),
		"the range [3, 3) is empty":              random.Integers(s, g, ints, 3, 3),
		"the range [1, -1) is empty":             random.Integers(s, g, ints, 1, -1),
		"mem.Float16 is no integer":              random.Integers(s, g, alloc[mem.Float16](e, 4), 0, 10),
		"mem.BFloat16 is no integer":             random.Integers(s, g, alloc[mem.BFloat16](e, 4), 0, 10),
		"the destination: the view is read-only": random.Uniform(s, g, x.ReadOnly()),
	} {
		Fails(t, err, cuda.ErrInvalidValue, phrase)
	}

	closed, spent, ended := alloc[float32](e, 4), seeded(e, 1), newStream(e)
	OK(t, errors.Join(closed.Close(), spent.Close(), ended.Close()))
	Fails(t, random.Uniform(nil, g, x), cuda.ErrClosed, "stream is nil")
	Fails(t, random.Uniform(ended, g, x), cuda.ErrClosed, "stream")
	Fails(t, random.Uniform(s, nil, x), cuda.ErrClosed, "generator is nil")
	Fails(t, random.Uniform(s, spent, x), cuda.ErrClosed, "generator")
	Fails(t, random.Uniform(s, new(random.Generator), x), cuda.ErrClosed)
	Fails(t, random.Uniform[float32](s, g, nil), cuda.ErrClosed, "the destination")
	Fails(t, random.Uniform(s, g, closed), cuda.ErrClosed, "the destination")
	Fails(t, Err(random.New(nil, 1)), cuda.ErrClosed, "context")
	CallAll(t, spent, new(random.Generator), (*random.Generator)(nil))

	there := Keep(cuda.Open(1))(t)
	Fails(t, random.Uniform(s, g, Keep(mem.Alloc[float32](there, 4))(t)), cuda.ErrWrongContext, "the destination")
	OK(t, e.GPU.EnablePeerAccess(there))
	Fails(t, random.Uniform(s, Keep(random.New(there, 1))(t), x), cuda.ErrWrongContext, "the generator")

	OK(t, random.Uniform(s, g, mem.Null[float32]()))
	Equal(t, draw(e, g, 1, random.Bits[uint32]), []uint32{1}) // none of that has moved the generator
}

func TestAnAbsentLibrary(t *testing.T) {
	if !testenv.InChild(t, "CUDAGEN_CURAND_LIBRARY="+filepath.Join(t.TempDir(), "absent")) {
		return
	}
	e := Fake(t, cudatest.FakeOptions{})
	calls := e.Fake.TotalCalls()
	Fails(t, Err(random.New(e.GPU, 1)), random.ErrNoLibrary, "curand")
	Equal(t, e.Fake.TotalCalls(), calls)
}

func TestOutOfMemoryLeavesNothing(t *testing.T) {
	e := fakelibs.Env(t, cudatest.FakeOptions{Memory: 4 << 20}) // the scratch memory takes all of it
	Fails(t, Err(random.New(e.GPU, 1)), cuda.ErrOutOfMemory)
	alloc[byte](e, 4<<20)
}

func TestCloseWaitsForNothingAndStallsNobody(t *testing.T) {
	e := fakelibs.Env(t, cudatest.FakeOptions{})
	g, idle, b, blocked := seeded(e, 1), seeded(e, 5), alloc[uint32](e, 5), newStream(e)
	release := Block(t, blocked)
	OK(t, errors.Join(random.Bits(blocked, g, b), g.Close()))
	Equal(t, draw(e, idle, 1, random.Bits[uint32]), []uint32{5})
	OK(t, idle.Close())
	release()
	Equal(t, download(e, b), []uint32{1, 1, 1, 1, 2})
	fakelibs.AwaitLive(t, 0)
	Equal(t, e.Fake.Stalls(), nil)
}

func TestIntegersAreLaunchedInPieces(t *testing.T) {
	e := fakelibs.Env(t, cudatest.FakeOptions{})
	OK(t, random.Integers(e.Stream, seeded(e, 1), alloc[int16](e, 1<<19+300), -1, 5))
	var blocks []uint32
	for _, launch := range e.Fake.Launches() {
		blocks = append(blocks, launch.Grid[0])
		Equal(t, launch.Args[5], []byte{6, 0, 0, 0, 0, 0, 0, 0})
	}
	Equal(t, blocks, []uint32{2048, 2})
}

func TestAFillAllocatesNothing(t *testing.T) {
	SkipIfInstrumented(t)
	fakelibs.Each(t, func(t *testing.T, e *Env) {
		g, x, ints := seeded(e, 1), alloc[float32](e, 1001), alloc[int32](e, 1001)
		Equal(t, testing.AllocsPerRun(50, func() { OK(t, random.Normal(e.Stream, g, x, 1000, 2000)) }), 0)
		Equal(t, testing.AllocsPerRun(50, func() { OK(t, random.Integers(e.Stream, g, ints, 1000, 2000)) }), 0)
	})
}
