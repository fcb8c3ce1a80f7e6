package main

import (
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/cudagen/cudagen/wrappers/mem"
)

// A vector is made-up data, in units of 1/scale. A float16 holds each element exactly, and a float32 every partial
// sum of a dot product. So a score is exact, and the checks can ask for the very same bits.
type vector [dimensions]int8

const scale = 128

// vectorOf depends on the ID alone, so that each process can make its own shard.
func vectorOf(id int) (v vector) {
	random := rand.NewPCG(uint64(id), uint64(id)*0x9e3779b97f4a7c15)
	for i := 0; i < dimensions; i += 8 {
		bits := random.Uint64()
		for j := range 8 {
			v[i+j] = int8(bits >> (8 * j))
		}
	}
	return v
}

// halves returns the vectors from lo up to hi, one after another.
func halves(lo, hi int) []mem.Float16 {
	var table [256]mem.Float16
	for i := range table {
		table[i] = mem.NewFloat16(float32(int8(i)) / scale)
	}
	all := make([]mem.Float16, (hi-lo)*dimensions)
	inParts(hi-lo, func(from, to int) {
		for row := from; row < to; row++ {
			for i, element := range vectorOf(lo + row) {
				all[row*dimensions+i] = table[uint8(element)]
			}
		}
	})
	return all
}

// inParts divides the numbers below n among the cores.
func inParts(n int, f func(from, to int)) {
	var group sync.WaitGroup
	parts := runtime.GOMAXPROCS(0)
	for part := range parts {
		group.Go(func() { f(part*n/parts, (part+1)*n/parts) })
	}
	group.Wait()
}
