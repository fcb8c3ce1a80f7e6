package cudatest_test

import (
	"testing"

	"github.com/cudagen/cudagen/bindings/cu"
)

func TestWhatSpoilsACapture(t *testing.T) {
	type scene struct {
		s       cu.Stream
		outside cu.Event
		p       cu.Deviceptr
	}
	const unsupported, kept = cu.ErrStreamCaptureUnsupported, "would keep pageable memory"
	pageable := registrable[:]
	for name, tt := range map[string]struct {
		call      func(scene) error
		want      error
		violation string
	}{
		"external wait": {func(c scene) error { return cu.StreamWaitEvent(c.s, c.outside, uint32(cu.EventWaitExternal)) }, nil, ""},
		"plain wait":    {func(c scene) error { return cu.StreamWaitEvent(c.s, c.outside, 0) }, cu.ErrStreamCaptureIsolation, ""},
		"query":         {func(c scene) error { return cu.StreamQuery(c.s) }, unsupported, ""},
		"synchronize":   {func(c scene) error { return cu.StreamSynchronize(c.s) }, unsupported, ""},
		"pageable up":   {func(c scene) error { return cu.MemcpyHtoDAsync(c.p, pointer(pageable), 1, c.s) }, unsupported, kept},
		"pageable down": {func(c scene) error { return cu.MemcpyDtoHAsync(pointer(pageable), c.p, 1, c.s) }, unsupported, kept},
		"pageable 3D": {func(c scene) error {
			params := oneByte(c.p, 0)
			params.SrcMemoryType, params.SrcHost = cu.MemorytypeHost, pointer(pageable)
			return cu.Memcpy3DAsync(params, c.s)
		}, unsupported, kept},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			c := scene{newStream(t, nonBlocking), newEvent(t, 0), alloc(t, 1)}
			ok(t, cu.EventRecord(c.outside, 0))
			ok(t, cu.StreamBeginCapture(c.s, cu.StreamCaptureModeRelaxed))
			is(t, tt.call(c), tt.want)
			if tt.violation != "" {
				violated(t, f, tt.violation)
			}
			var g cu.Graph
			if tt.want != nil {
				is(t, cu.StreamEndCapture(c.s, &g), cu.ErrStreamCaptureInvalidated)
				return
			}
			ok(t, cu.StreamEndCapture(c.s, &g))
			ok(t, cu.GraphDestroy(g))
		})
	}
}
