// Package kernel loads device code and launches it.
//
//	mod, err := kernel.Load(gpu, image)
//	defer mod.Close()
//	add, err := mod.Kernel("add")
//	err = add.Cover(a.Len()).Launch(s, a, 10, a.Len())
//
// A bad launch is an error before it runs: its arguments are held against the types of the kernel's parameters, and
// its shape against the limits of the kernel and the device. An int or a float64 is converted to the parameter's type
// if it is in range. Images from package jit have exact types; of any other, the mangled name or the PTX tells what it
// can, and the sizes are checked. "cudagen kernels" writes functions with which a wrong type does not compile.
package kernel
