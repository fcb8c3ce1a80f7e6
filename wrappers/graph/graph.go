package graph

// Graph is work with its dependencies.
type Graph struct{ graphHandle }

func (x *Graph) free() error { return x.destroy(0) }
