package algo

import (
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// A word is an argument of a kernel. An address may be relative to memory that the call does not have yet.
type word struct {
	value uint64
	base  base
}

type base uint8

const (
	absolute base = iota
	inScratch
	inSlot
)

func number[N int | uint64](n N) word { return word{value: uint64(n)} }

func flag(b bool) word {
	if b {
		return number(1)
	}
	return number(0)
}

// temporary returns scratch memory for n elements.
func (c *call) temporary(e *element, n int) target {
	return target{word: c.reserve(n * e.size), element: e, length: n}
}

func (c *call) reserve(bytes int) word {
	at := word{uint64(c.scratch), inScratch}
	c.scratch += roundUp(bytes, 256)
	return at
}

// zeroed is reserve for memory that is cleared at this point of the call.
func (c *call) zeroed(bytes int) word {
	at := c.reserve(bytes)
	c.steps = append(c.steps, step{params: c.keep(at, number(bytes))})
	return at
}

// watch has a queued call ask explain about anything that its kernels leave at the returned address.
func (c *call) watch(explain func(value uint64) error) word {
	name := c.name
	c.alarm = func(value uint64) error {
		if value == 0 {
			return nil
		}
		return cuda.Wrap("an earlier "+name, explain(value))
	}
	return word{base: inSlot}
}

// A step is a launch, or without a kernel the clearing of scratch memory.
type step struct {
	kernel *function
	grid
	args, params span
}

type grid struct {
	blocks, threads, sharedBytes int
	early                        bool // it may start before the step ahead of it has ended, and waits for that by itself
}

// A span is a part of a call's words.
type span struct{ lo, hi int }

func (c *call) keep(words ...word) span {
	c.words = append(c.words, words...)
	return span{len(c.words) - len(words), len(c.words)}
}
