package cuda

import (
	"context"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// The other packages of the wrappers get these with core.Reveal.
type (
	hiddenTimeline = core.Hidden[*core.Timeline]
	hiddenEvent    = core.Hidden[*core.Event]
	hiddenContext  = core.Hidden[contextParts]
)

type contextParts struct {
	Core *core.Context
	// Run is Context.Run, also for a context that is closed but kept alive.
	Run func(ctx context.Context, f func(s *Stream) error) error
	// Captured wraps a raw stream that is part of a capture. Its Close only detaches it, and lets go of parent.
	Captured func(capture *core.Capture, raw cu.Stream, parent *owner.Ref) *Stream
}

func timelineOf(s *Stream) *core.Timeline { return core.Reveal(s) }
