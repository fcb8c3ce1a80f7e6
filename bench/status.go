//go:build cgo

package main

import "github.com/cudagen/cudagen/bindings/cu"

// cError turns the status of a C loop into an error.
func cError[Status ~int32](status Status) error {
	if status == 0 {
		return nil
	}
	return cu.Result(status)
}
