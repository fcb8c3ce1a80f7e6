package mem

// Pool is a stream-ordered allocator.
type Pool struct{ poolHandle }

func (x *Pool) free() error { return x.destroy(0) }
