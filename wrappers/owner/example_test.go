package owner_test

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/owner"
)

func ExampleTrackLeaks() {
	var gpu *cuda.Context // from cuda.Open
	ctx := context.Background()

	stop := owner.TrackLeaks()
	s, err := gpu.NewStream()
	if err == nil {
		fmt.Println(s.Wait(ctx)) // and no Close
	}
	for _, leak := range stop() {
		fmt.Println(leak.Kind, leak.Stack)
	}
}
