package mem

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/bridge"
)

// Why a call cannot go into a graph.
const (
	capturedSlice      = "a graph cannot keep a Go slice; copy from or to a pinned buffer with CopyAsync"
	capturedAllocation = "stream-ordered memory cannot be allocated in a capture; allocate it before, or use graph.Alloc"
)

// refuseCapture fails if the work goes into a graph, which a call that graphs cannot hold would spoil.
func refuseCapture(q cuda.Queue, reason string) error {
	capturing, err := q.Capturing()
	if err == nil && capturing {
		return cuda.Refusal(cuda.ErrStreamCaptureUnsupported, "%s", reason)
	}
	return err
}

func init() { bridge.Mem = graphBridge{} }

type graphBridge struct{}

// DescribeValues checks the steps of one graph node, and holds their buffers in w.
func (graphBridge) DescribeValues(w *cuda.Work, ops []ValueOp) ([]cu.StreamBatchMemOpParams, error) {
	if len(ops) > maxValueOps {
		return nil, invalid("%d steps are over a node's limit of %d", len(ops), maxValueOps)
	}
	return describeValues(w, ops)
}
