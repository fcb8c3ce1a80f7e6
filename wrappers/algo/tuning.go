package algo

import "math/bits"

// All that is a matter of speed and not of logic. The figures are the best of a search on an H200.

const (
	plainSharedBytes = 48 << 10 // what a block gets without asking
	maxStaged        = 16       // bytes of an element that is worth passing through shared memory

	maxInlined = 64 // bytes of an element that is worth keeping in registers
	maxBulk    = 48

	fewTiles    = 4    // one block is faster for so many than two launches are
	narrowRow   = 1024 // up to this width, lanes of a warp reduce a row
	manyRows    = 4096 // with so many, a warp also takes rows up to fewTiles
	narrowShare = 4    // loads for each of those lanes

	smallSortThreads = 256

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
	return shape{threads: 256, run: runOf(size), runs: 1}
}

func tuneReduce(r recipe, _ *device) shape {
	s := streaming(r.parts[0])
	s.blocks, s.accBytes, s.parts = 4, accBytes(r.parts[1]), 1056
	if s.accBytes > 32 {
		s.runs, s.blocks = 1, 1
	}
	return s
}

func tuneScan(r recipe, d *device) shape {
	src, monoid := r.parts[0], r.parts[1]
	size := max(src.widest(), src.element.size)
	s := shape{threads: 256, run: runOf(size), blocks: 3, accBytes: accBytes(monoid)}
	s.runs = fitting(48, s.run, 12)
	if size < 4 {
		s.runs = 32 / s.run
	}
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
	s := shape{threads: 256, run: min(runOf(size), 8), blocks: 2, accBytes: accBytes(monoid) + 8}
	s.runs = fitting(128, s.run*max(size, 4), 8)
	if monoid.name == "Custom" {
		s.runs, s.blocks = max(s.runs/2, 1), 1
	}
	s.ahead = prefetching(d, 2<<20, s.tile()*size)
	return s
}

// stagedBytes returns what a sort keeps in shared memory for a value.
func stagedBytes(value *element) int {
	if value.size > maxStaged {
		return 2
	}
	return value.size
}

// sortTile returns the shape of a sort's tile, and the bytes of each of its elements.
func sortTile(r recipe, threads int) (s shape, each int) {
	s = shape{threads: threads, scalar: true, stages: r.parts[1].element.size <= maxStaged}
	s.sharedBytes = 8*sortDigits + threads/32*4*sortDigits + 128
	each = r.parts[0].element.size
	if r.parts[2] == yes {
		each += stagedBytes(r.parts[1].element)
	}
	return s, each
}

// smallSort returns the most that one block sorts. It fits on any GPU.
func smallSort(key, value *element) int {
	return smallSortThreads * fitting(48<<10/smallSortThreads, key.size+stagedBytes(value), 16)
}

func tuneSmallSort(r recipe, _ *device) shape {
	s, each := sortTile(r, smallSortThreads)
	s.runs = smallSort(r.parts[0].element, r.parts[1].element) / s.threads
	s.sharedBytes += s.tile() * each
	return s
}

// tuneSort makes tiles as large as registers and shared memory allow. They write longer runs, which counts for more than
// the number of blocks does.
func tuneSort(r recipe, d *device) shape {
	keys := r.parts[0]
	s, each := sortTile(r, 256)
	s.blocks, s.runs = 3, fitting(160, keys.element.size+1, 32)
	if r.parts[2] == yes {
		s, each = sortTile(r, 384)
		s.blocks, s.runs = 2, fitting(168, max(keys.element.size, each-keys.element.size)+2, 28)
	}
	room := max(d.sharedBytes/s.blocks, plainSharedBytes) - 1024 - s.sharedBytes
	s.runs = fitting(room/s.threads, each, s.runs)
	s.sharedBytes += s.tile() * each
	s.links, s.ahead = 4, prefetching(d, 2<<20, s.tile()*each)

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
