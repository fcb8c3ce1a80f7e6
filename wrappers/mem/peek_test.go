package mem_test

import (
	"context"
	"testing"
	"time"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func TestOneElementIsReadAndWrittenInOrder(t *testing.T) {
	type odd struct{ A [3]uint8 }
	Each(t, func(t *testing.T, e *Env) {
		ctx, b := t.Context(), Keep(mem.Upload(e.Stream, make([]odd, 4)))(t)
		OK(t, b.Set(ctx, 3, odd{[3]uint8{1, 2, 3}}))
		Equal(t, Must(b.Download(ctx, e.Stream))(t), []odd{3: {[3]uint8{1, 2, 3}}})

		release := Block(t, e.Stream)
		OK(t, Must(b.View(0, 2))(t).FillAsync(e.Stream, odd{[3]uint8{7, 7, 7}}))
		Equal(t, Must(b.Get(ctx, 3))(t), odd{[3]uint8{1, 2, 3}}) // that has no work
		short, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
		defer cancel()
		Fails(t, Err(b.Get(short, 1)), context.DeadlineExceeded)
		release()
		Equal(t, Must(b.Get(ctx, 1))(t), odd{[3]uint8{7, 7, 7}})

		Fails(t, Err(b.Get(ctx, 4)), cuda.ErrInvalidValue, "index 4", "4 elements")
		Fails(t, b.Set(ctx, -1, odd{}), cuda.ErrInvalidValue, "index -1")
		Fails(t, b.ReadOnly().Set(ctx, 0, odd{}), cuda.ErrInvalidValue, "read-only")
	})
}

func TestAPreviewShowsBothEnds(t *testing.T) {
	Each(t, func(t *testing.T, e *Env) {
		b := Keep(mem.Upload(e.Stream, []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}))(t)
		for n, want := range map[int]string{
			0: "[]", 1: "[0]", 7: "[0 1 2 3 4 5 6]", 10: "[0 1 2 3 4 5 6 7 8 9]", 11: "[0 1 2 3 4 ... 6 7 8 9 10]",
		} {
			Equal(t, Must(Must(b.View(0, n))(t).Preview(t.Context()))(t), want)
		}
		halves := Keep(mem.Upload(e.Stream, mem.AppendFloat16s(nil, []float32{1.5, -2})))(t)
		Equal(t, Must(halves.Preview(t.Context()))(t), "[1.5 -2]")
		Equal(t, Must(mem.Null[int]().Preview(t.Context()))(t), "[]")
	})
}
