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

func ExampleFloat16() {
	halves := mem.AppendFloat16s(nil, []float32{1, 0.1, 1e5})
	fmt.Println(halves) // [1 0.099975586 +Inf]
	halves[2] = mem.NewFloat16(2 * halves[0].Float32())
	floats := mem.AppendFloat32s(nil, halves)
	fmt.Println(floats, fmt.Sprintf("%#x", halves[0]))
	// Output:
	// [1 0.099975586 +Inf]
	// [1 0.099975586 2] 0x3c00
}

func ExampleBuffer_Preview() {
	var b *mem.Buffer[float32] // of the numbers from 0 to 99
	ctx := context.Background()

	if err := b.Set(ctx, 0, 2.5); err != nil {
		log.Panic(err)
	}
	fmt.Println(b.Get(ctx, 0))  // 2.5
	fmt.Println(b.Preview(ctx)) // [2.5 1 2 3 4 ... 95 96 97 98 99]
}
