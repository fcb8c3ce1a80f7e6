package mem

// Physical is device memory without an address.
type Physical struct{ physicalHandle }

func (x *Physical) free() error { return x.destroy(0) }
