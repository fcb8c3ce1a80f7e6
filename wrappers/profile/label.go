package profile

import (
	"math"
	"runtime"

	"github.com/cudagen/cudagen/bindings/nvtx"
)

// A Label is what a profiler shows for a mark or a range. Every field is optional.
//
// A profiler is told of each distinct Domain, Category and registered Text once, and they are kept until the
// process ends. Put what varies without bound in the Payload, or in a Text that is not registered.
type Label struct {
	// Text may be any Unicode. A NUL, or a byte that is not UTF-8, is shown as U+FFFD.
	Text string
	// Domain keeps one library's labels apart from the rest. Profilers give each a row, and can filter by it.
	Domain string
	// Category groups labels within a domain.
	Category string
	// Payload is a number to show with the label.
	Payload Payload
	// Color is 0xRRGGBB, or 0xAARRGGBB with an opacity. Zero leaves it to the profiler; black is 0xff000000.
	Color uint32
	// Register hands Text to the profiler once, and a handle from then on, which is cheaper to record.
	Register bool
}

// A Payload is a number in a Label. The zero value is none.
type Payload struct {
	kind nvtx.PayloadType
	bits uint64
}

// Int returns v as a Payload.
func Int(v int64) Payload { return Payload{nvtx.PayloadTypeInt64, uint64(v)} }

// Uint returns v as a Payload.
func Uint(v uint64) Payload { return Payload{nvtx.PayloadTypeUnsignedInt64, v} }

// Float returns v as a Payload.
func Float(v float64) Payload { return Payload{nvtx.PayloadTypeDouble, math.Float64bits(v)} }

// An event is a Label as NVTX takes it.
type event struct {
	domain     nvtx.DomainHandle // 0 for the default one
	attributes nvtx.EventAttributes
	text       runtime.Pinner // the collector does not see the pointer in the attributes' union
}

// set fills e from l. The caller unpins e.text after its call.
func (e *event) set(l *Label) {
	const opaque = 0xff000000
	d := domainNamed(l.Domain)
	e.domain = d.handle
	a := &e.attributes
	a.Version, a.Size = nvtx.Version, nvtx.EventAttribStructSize
	a.PayloadType, *a.Payload.UllValue() = int32(l.Payload.kind), l.Payload.bits
	if l.Category != "" {
		a.Category = d.category(l.Category)
	}
	if l.Color != 0 {
		a.ColorType, a.Color = int32(nvtx.ColorArgb), l.Color
		if l.Color&opaque == 0 {
			a.Color |= opaque
		}
	}
	if l.Register {
		if handle := d.registered(l.Text); handle != 0 { // a profiler need not support it
			a.MessageType, *a.Message.Registered() = int32(nvtx.MessageTypeRegistered), handle
			return
		}
	}
	text := append([]byte(printable(l.Text)), 0)
	e.text.Pin(&text[0])
	a.MessageType, *a.Message.Ascii() = int32(nvtx.MessageTypeAscii), &text[0]
}
