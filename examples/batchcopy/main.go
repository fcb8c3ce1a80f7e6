// Command batchcopy gathers a peer's rows with one batch of copies, and sends the result back into an array.
// The peer is the last GPU; with only one, it is a second context on that.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const rows, width = 64, 256

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	devices := demo.Must(cuda.Devices())
	peer := demo.Must(devices[len(devices)-1].NewContext(cuda.ContextOptions{}))
	defer peer.Close()
	peerStream := demo.Must(peer.NewStream())
	defer peerStream.Close()

	gathered := demo.Must(mem.Alloc[int32](gpu, rows*width))
	defer gathered.Close()
	var dsts, srcs []*mem.Buffer[int32]
	for y := range rows {
		row := demo.Must(mem.Alloc[int32](peer, width))
		defer row.Close()
		demo.Check(row.FillAsync(peerStream, int32(y)))
		dsts, srcs = append(dsts, demo.Must(gathered.View(y*width, (y+1)*width))), append(srcs, row)
	}
	demo.Check(s.AfterStream(peerStream))
	demo.Check(mem.CopyBatchAsync(s, dsts, srcs))

	extent := mem.Extent{Width: width, Height: rows}
	array := demo.Must(mem.NewArray[int32](peer, extent, mem.ArrayOptions{}))
	defer array.Close()
	demo.Check(array.CopyAsync(s, demo.Must(gathered.Pitched(extent, 0))))
	demo.Check(peerStream.AfterStream(s))

	for i, v := range demo.Must(array.Download(ctx, peerStream)) {
		demo.Expect("an element", int(v), i/width)
	}
	fmt.Println(rows, "rows came from", peer.Device(), "and went back")
}
