// Package kernel loads device code and launches it.
//
//	mod, err := kernel.Load(gpu, image)
//	defer mod.Close()
//	add, err := mod.Kernel("add")
//	err = add.Cover(a.Len()).Launch(s, a, float32(10), int32(a.Len()))
//
// A bad launch is an error before it runs: the count and sizes of its arguments are held against the kernel's own
// table of parameters, and its shape against the limits of the kernel and the device. The table has no types, so a
// float32 passes for an int; "cudagen kernels" writes functions with which that does not compile.
package kernel
