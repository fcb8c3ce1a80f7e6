package mem_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func Example() {
	var s *cuda.Stream // from cuda.Open and NewStream

	b, err := mem.Upload(s, []float32{1, 2, 3, 4})
	if err != nil {
		log.Panic(err)
	}
	defer b.Close()
	tail, err := b.View(2, 4)
	if err == nil {
		err = tail.FillAsync(s, 9)
	}
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(b.Download(context.Background(), s)) // [1 2 9 9] <nil>
}
