package owner_test

import (
	"fmt"

	"github.com/cudagen/cudagen/wrappers/owner"
)

func ExampleTrackLeaks() {
	stop := owner.TrackLeaks()
	new(owner.Ref).Open("stream", nil, nil)
	for _, leak := range stop() {
		fmt.Println(leak.Kind) // leak.Stack says where it was made
	}
	// Output: stream
}
