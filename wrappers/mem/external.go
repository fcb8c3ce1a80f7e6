package mem

// ExternalMemory is memory of another API.
type ExternalMemory struct{ externalMemoryHandle }

func (x *ExternalMemory) free() error { return x.destroy(0) }
