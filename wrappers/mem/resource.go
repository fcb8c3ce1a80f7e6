package mem

import "github.com/cudagen/cudagen/wrappers/cuda"

// Resource is a source of memory. Its methods may be called from many goroutines at once.
type Resource interface {
	// Allocate returns size bytes, more than 0, that the work queued on q from now on may use.
	// They are aligned to at least 256 bytes.
	Allocate(q cuda.Queue, size int) (Block, error)
	// Free takes back a block. If the resource is stream-ordered, work on q may still be using it, and Free must only
	// queue work on q. Otherwise all work on it has finished, and q has no stream.
	Free(q cuda.Queue, b Block) error
	// Traits says who can access the memory, and how it is freed. A buffer keeps the answer from its allocation.
	Traits() Traits
}

// Traits describe the memory of a Resource.
type Traits struct {
	Host          bool // the CPU can access it, through Block.Host
	Shared        bool // work in other contexts may use it
	StreamOrdered bool // see Resource.Free
}

// Block is a range of memory.
type Block struct {
	Address Address
	Size    int
	Host    []byte // the same bytes for the CPU, or nil
}

func (b Block) slice(lo, hi int) Block {
	part := Block{Address: b.Address + Address(lo), Size: hi - lo}
	if b.Host != nil {
		part.Host = b.Host[lo:hi:hi]
	}
	return part
}
