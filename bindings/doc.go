// Package bindings is only the home of the raw layer's tests. The bindings are in the folders below it,
// which are wholly generated: cu, nvrtc, nvtx, nvjitlink and nvfatbin.
package bindings
