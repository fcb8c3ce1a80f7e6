package mem

// Surface is a writable view of an array.
type Surface struct{ surfaceHandle }

func (x *Surface) free() error { return x.destroy(0) }
