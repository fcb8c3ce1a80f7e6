package algo

import (
	"fmt"
	"math/bits"
	"strings"
)

// All that is a matter of speed and not of logic. The figures are the best of a search on an H200.

// A shape is how a program divides its work. A thread has runs of run neighbours each, and a block's are a tile.
type shape struct {
	threads, runs, run int
	blocks             int  // that should fit on a multiprocessor
	ahead              int  // how many tiles ahead a block prefetches; -1 for none
	stages             bool // elements go through shared memory
	sharedBytes        int  // dynamic, where that is fixed
	noTickets          bool
	extra              int

	accBytes       int
	parts          int // the blocks of a large reduction
	candidateBytes int

	links                                                    int  // that a sort's look-back reads at once
	countThreads, countRuns, countBlocks, copies, countBytes int  // of a sort's first pass
	scalar                                                   bool // a tile's runs are single elements
}

func (s *shape) tile() int {
	if s.scalar {
		return s.threads * s.runs
	}
	return s.threads * s.runs * s.run
}

// messageBytes bounds a look-back message, which is half tags.
func (s *shape) messageBytes() int { return 2 * s.accBytes }

// smallRuns is runs for a sort in one block. More would only take longer to compile.
func (s *shape) smallRuns() int { return min(s.runs, 12) }

func (s *shape) portionTiles() int { return 1 << 29 / s.tile() }

func (s *shape) constants() string {
	var text strings.Builder
	text.WriteString("namespace tuning {\n")
	for _, c := range []struct {
		name  string
		value int
	}{
		{"THREADS", s.threads}, {"RUNS", s.runs}, {"RUN", s.run}, {"BLOCKS", s.blocks}, {"AHEAD", s.ahead},
		{"STAGES", int(flag(s.stages).value)}, {"SHARED_BYTES", s.sharedBytes}, {"TICKETS", int(flag(!s.noTickets).value)},
		{"ACC_BYTES", s.accBytes}, {"MESSAGE_BYTES", s.messageBytes()}, {"CANDIDATE_BYTES", s.candidateBytes},
		{"LINKS", s.links}, {"SMALL_RUNS", s.smallRuns()}, {"X", s.extra}, {"PORTION_TILES", s.portionTiles()},
		{"COUNT_THREADS", s.countThreads}, {"COUNT_RUNS", s.countRuns}, {"COPIES", s.copies},
	} {
		fmt.Fprintf(&text, "constexpr int %s = %d;\n", c.name, c.value)
	}
	return text.String() + "}\n"
}

const (
	plainSharedBytes = 48 << 10 // what a block gets without asking
	maxStaged        = 16       // bytes of an element that is worth passing through shared memory

	fewTiles    = 4    // one block is faster for so many than two launches are
	narrowRow   = 1024 // up to this width, lanes of a warp reduce a row
	narrowShare = 4    // loads for each of those lanes

	maxFilterK = 1024 // above it, candidates do not fit in shared memory
	minRoom    = 512  // for candidates
	minShrink  = 16   // how many times k a block's part is at least
	mergePart  = 1 << 14
)

// runOf returns how many elements of that size one instruction moves, and at least 1.
func runOf(size int) int { return floorPowerOfTwo(max(16/size, 1)) }

func floorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

// fitting returns how many things of a size fit in a budget, from 1 to most.
func fitting(budget, size, most int) int { return min(max(budget/size, 1), most) }

// streaming is the shape of a kernel that only reads its source.
func streaming(src *node) shape {
	run := runOf(src.widest())
	return shape{threads: 256, run: run, runs: fitting(128, run*max(src.widest(), src.element.size), min(4, 32/run))}
}

// prefetching returns the tiles that make up so many bytes, on a GPU that can prefetch them.
func prefetching(d *device, bytes, tileBytes int) int {
	if d.major < 9 {
		return -1
	}
	return bytes / tileBytes
}

func tuneCopy(r recipe, _ *device) shape {
	src := r.parts[0]
	size := max(src.widest(), src.element.size)
	return shape{threads: 256, run: runOf(size), runs: fitting(32, runOf(size)*size, 2)}
}

func tuneReduce(r recipe, _ *device) shape {
	s := streaming(r.parts[0])
	s.accBytes, s.parts = accBytes(r.parts[1]), 4096
	if s.accBytes > 32 {
		s.runs = 1
	}
	return s
}

func tuneScan(r recipe, d *device) shape {
	src, monoid := r.parts[0], r.parts[1]
	size := max(src.widest(), src.element.size)
	s := shape{threads: 256, run: runOf(size), blocks: 4, accBytes: accBytes(monoid)}
	s.runs = fitting(32, s.run, 8)
	if monoid.name == "Custom" || size > 8 {
		s.runs, s.blocks = fitting(64, s.run*max(size, s.accBytes/2), 4), 1
	}
	s.ahead = prefetching(d, 4<<20, s.tile()*size)
	return s
}

func tuneSelect(r recipe, d *device) shape {
	src := r.parts[0]
	size := max(src.widest(), src.element.size)
	s := shape{threads: 256, run: 1, blocks: 5, accBytes: 8, stages: src.element.size <= maxStaged}
	s.runs = fitting(128, size, 32)
	if size > maxStaged || r.parts[1].weight > 8 {
		s.blocks = 1
	}
	s.ahead = prefetching(d, 4<<20, s.tile()*size)
	return s
}

func tuneByKey(r recipe, d *device) shape {
	keys, values, monoid := r.parts[0], r.parts[1], r.parts[2]
	size := max(keys.widest(), keys.element.size, values.widest(), values.element.size)
	s := shape{threads: 256, run: min(runOf(size), 8), blocks: 3, accBytes: accBytes(monoid) + 8}
	s.runs = fitting(64, s.run*max(size, 4), 4)
	if monoid.name == "Custom" {
		s.blocks = 1
	}
	s.ahead = prefetching(d, 2<<20, s.tile()*size)
	return s
}

func tuneSort(r recipe, d *device) shape {
	keys, values, pairs := r.parts[0], r.parts[1], r.parts[2] == yes
	s := shape{threads: 256, scalar: true, blocks: 3, stages: true, links: 4}
	staged := 0
	if pairs {
		staged, s.threads, s.blocks = values.element.size, 384, 2
	}
	if staged > maxStaged {
		staged, s.stages = 2, false
	}
	// Large tiles write long runs, which counts for more than many blocks do. Registers and shared memory bound them.
	fixed := 8*sortDigits + s.threads/32*4*sortDigits + 128
	budget := max(d.sharedBytes/s.blocks, plainSharedBytes) - 1024 - fixed
	s.runs = fitting(budget/s.threads, keys.element.size+staged, fitting(160, max(keys.element.size, staged)+1, 32))
	s.sharedBytes = fixed + s.tile()*(keys.element.size+staged)
	s.ahead = prefetching(d, 2<<20, s.tile()*(keys.element.size+staged))

	s.run = min(runOf(max(keys.widest(), keys.element.size)), 8)
	s.countThreads, s.countRuns, s.countBlocks = 1024, fitting(16, s.run, 4), 1
	counters := 4 * sortDigits * sortPasses(keys.element)
	s.copies = floorPowerOfTwo(fitting(d.sharedBytes-1024, counters, 32))
	s.countBytes = s.copies * counters
	return s
}

func tuneTopK(r recipe, _ *device) shape {
	src, index := r.parts[0], r.parts[1].element
	s := streaming(src)
	s.blocks, s.candidateBytes = 4, 2*max(src.element.size, index.size)
	return s
}

func tuneRadixSelect(r recipe, _ *device) shape {
	s := streaming(r.parts[0])
	s.blocks = 8
	return s
}

func tuneHistogram(r recipe, _ *device) shape {
	s := streaming(r.parts[0])
	s.threads, s.blocks = 1024, 2
	return s
}

func tuneGather(r recipe, _ *device) shape {
	src := r.parts[0]
	return shape{threads: 256, run: 1, runs: fitting(64, max(src.widest(), src.element.size), 4), blocks: 32}
}
