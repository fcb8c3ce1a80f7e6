//go:build toolkit

package main

// The tag keeps a plain "go generate ./..." from needing NVRTC.

//go:generate go run github.com/cudagen/cudagen/cmd/cudagen kernels *.cu --package grades --out grades --const BIN_COUNT
