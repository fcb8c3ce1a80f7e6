//go:build toolkit

package main

// The tag keeps a plain "go generate ./..." from needing nvcc.

//go:generate go run github.com/cudagen/cudagen/cmd/cudagen kernels transpose.cu --package matrix --out matrix --const Tile
