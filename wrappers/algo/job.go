package algo

import (
	"math"

	"github.com/cudagen/cudagen/wrappers/internal/libwork"
)

// maxArgWords and maxParams keep a launch within the 4,096 bytes that every driver takes.
const maxArgWords, maxParams = 480, 16

// A job is a program with the Args of one call.
type job struct {
	*program
	call *call
	args span
}

// job returns false if the call has failed, or only prepares.
func (c *call) job(a *algorithm, parts ...*node) (job, bool) {
	for _, part := range parts {
		c.fail(part.err)
	}
	if c.err != nil {
		return job{}, false
	}
	args := span{lo: len(c.words)}
	for _, part := range parts {
		c.words = part.appendArgs(c.words)
	}
	args.hi = len(c.words)
	if words := args.hi - args.lo; words > maxArgWords {
		c.fail(libwork.Invalid("the buffers and values take %d bytes of arguments, and the limit is %d",
			8*words, 8*maxArgWords))
		return job{}, false
	}
	if c.preparing != nil {
		c.preparing.start(c.engine, c.name, recipe{a, parts})
		return job{}, false
	}
	if len(c.programs) == 0 {
		c.fail(c.checkCapture())
	}
	if c.err != nil {
		return job{}, false
	}
	p, err := c.engine.program(c.ctx, recipe{a, parts})
	if err != nil {
		c.fail(err)
		return job{}, false
	}
	c.programs = append(c.programs, p)
	return job{p, c, args}, true
}

// checkCapture comes before anything is loaded or allocated, which could spoil a capture that is not ours.
func (c *call) checkCapture() error {
	t := c.work.Timeline
	capturing, err := t.Capturing(c.ctx)
	switch {
	case err != nil || !capturing:
		return err
	case t.Capture() == nil:
		return errForeignCapture
	case c.waits:
		return errWaitInCapture
	}
	return nil
}

// launch lists a launch of one of the algorithm's kernels, with the threads of its shape.
func (j job) launch(kernel, blocks int, params ...word) {
	j.launchOn(kernel, grid{blocks: blocks, threads: j.threads}, params...)
}

func (j job) launchOn(kernel int, g grid, params ...word) {
	c := j.call
	if g.blocks > math.MaxInt32 {
		c.fail(libwork.Invalid("the input is too long for one call, which has 2^31 tiles at most"))
	}
	if g.blocks > 0 {
		c.steps = append(c.steps, step{&j.kernels[kernel], g, j.args, c.keep(params...)})
	}
}

// chain returns the state through which tiles look back, or null for a single one.
func (j job) chain(tiles int) word {
	if tiles <= 1 {
		return word{}
	}
	return j.call.zeroed(j.chainBytes(tiles))
}

func (j job) chainBytes(tiles int) int {
	const header, group = 128, 32
	return header + (tiles+divideUp(tiles, group))*j.messageBytes()
}

// striding returns the blocks of a kernel that loops over its tiles. None gets more than 2^31 elements to count.
func (j job) striding(n, tile, blocksEach int) int {
	return min(divideUp(n, tile), max(blocksEach*j.call.engine.device.multiprocessors, divideUp(n, maxPerBlock)))
}

// maxPerBlock is less only where an int has 32 bits, and the package merely compiles.
const maxPerBlock = min(1<<31, math.MaxInt)
