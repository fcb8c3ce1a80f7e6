package mem

// Texture is a filtered view of memory.
type Texture struct{ textureHandle }

func (x *Texture) free() error { return x.destroy(0) }
