// Package bridge lets package graph reach parts of packages cuda, mem and kernel that are not for users.
// Those import this package, so it cannot name their types: package graph declares the methods that it expects.
package bridge

import "github.com/cudagen/cudagen/bindings/cu"

// Each is set when its package is initialised.
var (
	Cuda   any // see wrappers/cuda/capture_bridge.go
	Mem    any // see wrappers/mem/capture.go
	Kernel any // see wrappers/kernel/node.go
)

// Launch is a checked launch, in the form that a kernel node takes.
type Launch struct {
	Params       cu.KernelNodeParams
	Attributes   []cu.LaunchAttribute
	Cluster      [3]uint32 // as the attributes have it; zeros without one
	FixedCluster bool      // the kernel was compiled with its cluster's size
	Cooperative  bool
}
