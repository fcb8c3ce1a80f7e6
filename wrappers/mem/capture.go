package mem

import "github.com/cudagen/cudagen/wrappers/cuda"

// Why a call cannot go into a graph.
const (
	capturedSlice      = "a graph cannot keep a Go slice; copy from or to a pinned buffer with CopyAsync"
	capturedAllocation = "stream-ordered memory cannot be allocated in a capture; allocate it before, or use graph.Alloc"
)

// refuseCapture fails if the stream's work goes into a graph.
func refuseCapture(s *cuda.Stream, reason string) error {
	capturing, err := s.Capturing()
	if err == nil && capturing {
		return cuda.Refusal(cuda.ErrStreamCaptureUnsupported, "%s", reason)
	}
	return err
}
