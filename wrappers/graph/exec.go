package graph

// Exec is a graph that can be launched.
type Exec struct{ execHandle }

func (x *Exec) free() error { return x.destroy(0) }
