// Package own makes the wrappers' own driver calls in a context.
package own

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Hold keeps c alive while f runs, and names op in the error. f may wait, and enters the driver by itself.
func Hold(c *cuda.Context, op string, f func() error) error {
	if c == nil {
		return cuda.Wrap(op, owner.Nil("context"))
	}
	if err := c.Ref().Hold(); err != nil {
		return cuda.Wrap(op, err)
	}
	defer c.Ref().Release()
	return cuda.Wrap(op, f())
}

// Call is Context.Call, but does not queue behind users' functions.
func Call(c *cuda.Context, op string, f func(in cu.In) error) error {
	return Hold(c, op, func() error {
		defer core.Enter().Leave()
		return f(c.In())
	})
}
