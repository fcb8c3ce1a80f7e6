// Package jit compiles and links CUDA C++ while the program runs. It needs NVRTC, but no GPU and no driver.
//
//	image, err := jit.Compile(ctx, source, jit.Options{Arch: gpu.Device().Arch()})
//	if err != nil {
//		return err // it holds the compiler's log
//	}
//	mod, err := kernel.Load(gpu, image)
//
// [Compile] keeps its results in a [Cache] on disk. [Link] joins separately compiled sources, and [Fatbin] and
// [CompileFatbin] put several architectures in one image. Any number of goroutines may call them at once.
//
// NVRTC is looked for in the system's folders and in toolkit, conda and pip layouts. CUDAGEN_NVRTC_LIBRARY names
// another file or folder, as do CUDAGEN_NVJITLINK_LIBRARY and CUDAGEN_NVFATBIN_LIBRARY for linking and fatbins.
package jit
