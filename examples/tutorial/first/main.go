// Command first is the shortest program of the README and of docs/tutorial.md. The folder above checks its sum.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func main() {
	gpu := must(cuda.Open(0))
	defer gpu.Close()
	s := must(gpu.NewStream())
	defer s.Close()
	prices := must(mem.Upload(s, []float32{12, 3.5, 8}))
	defer prices.Close()
	fmt.Println(must(algo.Sum(context.Background(), s, prices))) // 23.5
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
