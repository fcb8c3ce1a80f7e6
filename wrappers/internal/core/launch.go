package core

import "github.com/cudagen/cudagen/bindings/cu"

// Launch is a checked launch, in the form that a graph's kernel node takes.
type Launch struct {
	Params       cu.KernelNodeParams
	Attributes   []cu.LaunchAttribute
	Cluster      [3]uint32 // as the attributes have it; zeros without one
	FixedCluster bool      // the kernel was compiled with its cluster's size
	Cooperative  bool
}
