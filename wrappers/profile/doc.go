// Package profile shows a program's own structure in Nsight Systems, Nsight Compute and other NVTX tools.
//
//	r := profile.Begin("solve")
//	defer r.End() // on any goroutine
//
//	step := profile.Label{Text: "step", Domain: "solver", Color: 0x76b900, Payload: profile.Int(3)}
//	err := step.Do(func() error { return relax.Launch(s, grid) })
//
// It needs no library and no GPU. With no profiler attached a mark or a range does nothing and allocates nothing,
// so they can stay in released code.
package profile
