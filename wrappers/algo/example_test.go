package algo_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func Example() {
	var s *cuda.Stream // from cuda.Open and NewStream
	ctx := context.Background()

	prices, err := mem.Upload(s, []float32{12, 3.5, 8})
	if err != nil {
		log.Panic(err)
	}
	defer prices.Close()
	if err := algo.Sort(s, prices, prices, algo.Ascending); err != nil {
		log.Panic(err)
	}
	fmt.Println(prices.Download(ctx, s))  // [3.5 8 12]
	fmt.Println(algo.Sum(ctx, s, prices)) // 23.5
}

func ExampleSelect() {
	var s *cuda.Stream
	var prices, cheap *mem.Buffer[float32]
	ctx := context.Background()

	n, err := algo.Select(ctx, s, cheap, prices, algo.Where("x < limit", algo.With("limit", float32(9.5))))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(cheap.View(0, n))
}

func ExampleSequence() {
	var s *cuda.Stream
	var halves *mem.Buffer[mem.Float16]

	ramp := algo.Convert[mem.Float16](algo.Sequence[float64](halves.Len(), 0, 0.5))
	if err := algo.Copy(s, halves, ramp); err != nil {
		log.Panic(err)
	}
}

func ExampleMap() {
	var s *cuda.Stream
	var x *mem.Buffer[float32]

	// One kernel, and one pass over x.
	above := algo.Map[int64](x, "x*x + 1 > limit", algo.With("limit", float32(1.5)))
	fmt.Println(algo.Sum(context.Background(), s, above))
}

func ExampleOperator() {
	var s *cuda.Stream
	var x *mem.Buffer[float32]

	type moments struct{ Sum, Squares float64 }
	each := algo.Map[moments](x, "{x, float64(x) * x}")
	add := algo.Operator("{a.Sum + b.Sum, a.Squares + b.Squares}", moments{})
	fmt.Println(algo.Reduce(context.Background(), s, each, add))
}

func ExampleTopK() {
	var s *cuda.Stream
	var scores *mem.Buffer[float32] // a row of a million for each query
	var best *mem.Buffer[float32]   // ten for each query
	var where *mem.Buffer[int32]    // likewise

	if err := algo.TopK(s, best, where, scores, algo.Largest().PerRow(1_000_000)); err != nil {
		log.Panic(err)
	}
}

func ExamplePrepare() {
	var gpu *cuda.Context

	var prices *mem.Buffer[float32] // only its type counts
	err := algo.Prepare(context.Background(), gpu, func(s *cuda.Stream) error {
		return algo.Sort(s, prices, prices, algo.Ascending)
	})
	if err != nil {
		log.Panic(err)
	}
}
