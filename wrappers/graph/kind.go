package graph

import (
	"strconv"

	"github.com/cudagen/cudagen/bindings/cu"
)

// Kind says what a node does. A captured or borrowed graph may have other kinds, with the driver's numbers.
type Kind int

// The kinds of node.
const (
	KindKernel      = Kind(cu.GraphNodeTypeKernel)
	KindCopy        = Kind(cu.GraphNodeTypeMemcpy)
	KindFill        = Kind(cu.GraphNodeTypeMemset)
	KindHost        = Kind(cu.GraphNodeTypeHost)
	KindChild       = Kind(cu.GraphNodeTypeGraph)
	KindEmpty       = Kind(cu.GraphNodeTypeEmpty)
	KindWaitEvent   = Kind(cu.GraphNodeTypeWaitEvent)
	KindRecordEvent = Kind(cu.GraphNodeTypeEventRecord)
	KindAlloc       = Kind(cu.GraphNodeTypeMemAlloc)
	KindFree        = Kind(cu.GraphNodeTypeMemFree)
	KindValue       = Kind(cu.GraphNodeTypeBatchMemOp)
	KindConditional = Kind(cu.GraphNodeTypeConditional)
)

var kindNames = map[Kind]string{
	KindKernel: "kernel", KindCopy: "copy", KindFill: "fill", KindHost: "host", KindChild: "child", KindEmpty: "empty",
	KindWaitEvent: "wait-event", KindRecordEvent: "record-event", KindAlloc: "alloc", KindFree: "free",
	KindValue: "value", KindConditional: "conditional",
}

func (k Kind) String() string {
	if name, ok := kindNames[k]; ok {
		return name
	}
	return "Kind(" + strconv.Itoa(int(k)) + ")"
}
