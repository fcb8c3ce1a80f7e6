package profile_test

import (
	"fmt"

	"github.com/cudagen/cudagen/wrappers/profile"
)

func ExampleBegin() {
	r := profile.Begin("request")
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer r.End() // any goroutine may end it
		fmt.Println("working")
	}()
	<-done
	// Output: working
}

func ExampleLabel() {
	step := profile.Label{Text: "step", Domain: "solver", Category: "compute", Color: 0x76b900, Register: true}
	for i := range int64(2) {
		step.Payload = profile.Int(i)
		err := step.Do(func() error {
			_, err := fmt.Println("step", i)
			return err
		})
		if err != nil {
			return
		}
	}
	// Output:
	// step 0
	// step 1
}
