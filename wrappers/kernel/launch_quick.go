package kernel

import (
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

const maxQuickArgs = 10

// launchQuickly makes the commonest launch: one dimension, no attributes, and only buffers and 4- or 8-byte numbers.
// It leaves any other, and every mistake, to launch. The driver's code evicts ours from the CPU's caches on each call,
// so what counts is how little of it there is.
func (c *Config) launchQuickly(w *cuda.Work, args []any) (done bool, err error) {
	k, q := c.kernel, w.Queue()
	if k == nil || !k.known || len(args) != len(k.params) || len(args) > maxQuickArgs || k.module.Context() != q.Context {
		return false, nil
	}
	blocks, threads := c.flatShape()
	if blocks == 0 {
		return false, nil
	}
	if _, err := w.Use(&k.module.code); err != nil {
		return false, err
	}
	var words [maxQuickArgs]uint64
	var pointers [maxQuickArgs]unsafe.Pointer
	for i := range args {
		size := 8
		switch value := (*eface)(unsafe.Pointer(&args[i])).data; args[i].(type) {
		case int32, uint32, float32:
			size, *(*uint32)(unsafe.Pointer(&words[i])) = 4, *(*uint32)(value)
		case int64, uint64, float64:
			words[i] = *(*uint64)(value)
		default:
			if o, ok := asOperand(&args[i]); ok {
				words[i], err = w.Use(o)
			}
			if words[i] == 0 { // also an operand that is a run of bytes
				return false, err
			}
		}
		if k.params[i].Size != size {
			return false, nil
		}
		pointers[i] = unsafe.Pointer(&words[i])
	}
	config := cu.LaunchConfig{
		GridDimX: uint32(blocks), GridDimY: 1, GridDimZ: 1, BlockDimX: uint32(threads), BlockDimY: 1, BlockDimZ: 1, HStream: q.Stream,
	}
	return true, q.OnStream().LaunchKernelEx(&config, k.raw, &pointers[0], nil)
}

// flatShape is shape for a launch of one dimension that has nothing else set and is within every limit, and else 0.
func (c *Config) flatShape() (blocks, threads int) {
	l := &c.kernel.limits
	if c.options&^(covers|hasBlock) != 0 || c.shared|len(c.using)|l.cluster[0] != 0 || c.size[0] < 1 || c.size[1] != 1 || c.size[2] != 1 {
		return 0, 0
	}
	blocks, threads = c.size[0], c.block[0]
	if c.options&hasBlock == 0 {
		if threads = int(c.kernel.bestBlock.Load()); c.options&covers != 0 && blocks < threads {
			return 0, 0
		}
	} else if c.block[1] != 1 || c.block[2] != 1 {
		return 0, 0
	}
	if threads < 1 || threads > min(l.threads, l.device.MaxBlock[0]) {
		return 0, 0
	}
	if c.options&covers != 0 {
		blocks = divideUp(blocks, threads)
	}
	if blocks > l.device.MaxGrid[0] {
		return 0, 0
	}
	return blocks, threads
}
