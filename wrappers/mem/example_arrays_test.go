package mem_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func ExamplePitched_View() {
	gpu, err := cuda.Open(0)
	if err != nil {
		log.Print(err)
		return
	}
	defer gpu.Close()
	ctx := context.Background()
	fmt.Println(gpu.Run(ctx, func(s *cuda.Stream) error {
		image, err := mem.AllocPitched[uint8](gpu, mem.Extent{Width: 3, Height: 2})
		if err != nil {
			return err
		}
		defer image.Close()
		if err := image.Write(ctx, s, []uint8{1, 2, 3, 4, 5, 6}); err != nil {
			return err
		}
		column, err := image.View(mem.Offset{X: 1}, mem.Extent{Width: 1, Height: 2})
		if err != nil {
			return err
		}
		values, err := column.Download(ctx, s)
		fmt.Printf("%d\n", values) // [2 5]
		return err
	}))
}

func ExampleExtent() {
	e := mem.Extent{Width: 640, Height: 480}
	fmt.Println(e, e.Len())
	// Output: 640x480 307200
}
