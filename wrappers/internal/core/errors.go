package core

import (
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// The errors that package cuda documents.
var (
	ErrWrongContext   = errors.New("it belongs to another context")
	ErrCallbackFailed = errors.New("a host callback did not return")
)

// ErrCapturing refuses to wait for work that only goes into a graph.
var ErrCapturing = Refusal(cu.ErrStreamCaptureUnsupported, "the stream is being captured, so its work has not started")

// ErrReadOnly refuses to write through a read-only view.
var ErrReadOnly = Refusal(cu.ErrInvalidValue, "the view is read-only")

var (
	errDetached = fmt.Errorf("the view is %w", owner.ErrClosed)
	errAbsent   = Refusal(cu.ErrInvalidValue,
		"it exists only inside its graph; a graph's memory is there afterwards only if a launch left it unfreed")
	errUnmarked = Refusal(cu.ErrIllegalState, "the stream was closed, and the end of its work could not be recorded")
)

// Refusal returns an error with a text of its own that matches status.
func Refusal(status cu.Result, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

type refusal struct {
	status cu.Result
	text   string
}

func (r *refusal) Error() string { return r.text }
func (r *refusal) Unwrap() error { return r.status }

// ready turns the result of a query into a yes or a no.
func ready(err error) (bool, error) {
	if err == cu.ErrNotReady { //nolint:errorlint // straight from the bindings, on a hot path
		return false, nil
	}
	return err == nil, err
}
