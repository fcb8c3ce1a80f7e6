package algo

import (
	"fmt"
	"strings"
)

// A shape is how a program divides its work. A thread has runs of run neighbours each, and a block's are a tile.
type shape struct {
	threads, runs, run int
	blocks             int  // that should fit on a multiprocessor
	ahead              int  // how many tiles ahead a block prefetches; -1 for none
	stages             bool // elements go through shared memory
	sharedBytes        int  // dynamic, where that is fixed

	scalar bool // a tile's runs are single elements, and run is for a sort's count

	accBytes       int // at least the size of what a reduction or a scan combines
	parts          int // the blocks of a large reduction
	candidateBytes int
	links          int // that a sort's look-back reads at once

	// Of the kernel that counts a sort's digits.
	countThreads, countRuns, countBlocks, copies, countBytes int
}

func (s *shape) tile() int {
	if s.scalar {
		return s.threads * s.runs
	}
	return s.threads * s.runs * s.run
}

// messageBytes bounds a look-back message, which is half tags.
func (s *shape) messageBytes() int { return 2 * s.accBytes }

func (s *shape) portionTiles() int { return 1 << 29 / s.tile() }

func (s *shape) constants() string {
	var text strings.Builder
	text.WriteString("namespace tuning {\n")
	for _, c := range []struct {
		name  string
		value int
	}{
		{"THREADS", s.threads}, {"RUNS", s.runs}, {"RUN", s.run}, {"BLOCKS", s.blocks}, {"AHEAD", s.ahead},
		{"STAGES", int(flag(s.stages).value)}, {"SHARED_BYTES", s.sharedBytes},
		{"ACC_BYTES", s.accBytes}, {"MESSAGE_BYTES", s.messageBytes()}, {"CANDIDATE_BYTES", s.candidateBytes},
		{"LINKS", s.links}, {"PORTION_TILES", s.portionTiles()},
		{"COUNT_THREADS", s.countThreads}, {"COUNT_RUNS", s.countRuns}, {"COPIES", s.copies},
	} {
		fmt.Fprintf(&text, "constexpr int %s = %d;\n", c.name, c.value)
	}
	return text.String() + "}\n"
}
