package mem

// Array is memory laid out for textures.
type Array struct{ arrayHandle }

func (x *Array) free() error { return x.destroy(0) }
