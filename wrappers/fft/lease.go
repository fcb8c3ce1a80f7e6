package fft

import (
	"errors"

	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// leaseTo gives a graph a hold on the plan and the workspace of one captured transform, whatever the cache does
// meanwhile. It lasts until the graph, its copies and its executables are closed and their launches have finished.
func (t *transform) leaseTo(capture *core.Capture) {
	plan, workspace := t.plan, t.workspace
	plan.ref.Retain()
	if workspace == nil {
		capture.KeepUntilDone(core.Unordered, plan.ref.Drop)
		return
	}
	workspace.ref.Retain()
	drop := func() error { return errors.Join(plan.ref.Drop(), workspace.ref.Drop()) }
	capture.KeepUntilDone(core.Write, drop) // two executables of one graph take turns with the workspace
}
