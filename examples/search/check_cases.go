package main

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"

	"github.com/cudagen/cudagen/examples/internal/demo"
)

// A testCase is a request's body, and the hits that plain Go finds for each of its queries.
type testCase struct {
	body []byte
	want [][]hit
}

// newCases draws batches from a sample of queries, as the CPU takes long for each.
func newCases() []testCase {
	// The vectors at the ends of two shards must find themselves. The others are not in the index.
	sample := []int{0, vectorCount/2 - 1, vectorCount / 2, vectorCount - 1}
	for i := range 12 {
		sample = append(sample, vectorCount+i)
	}
	want := searchOnCPU(sample)

	var cases []testCase
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{batch, 1, batch, 2, batch, 7, batch, 16, batch, 33, batch, batch - 1} {
		var c testCase
		for range size {
			pick := random.IntN(len(sample))
			c.body = demo.Must(binary.Append(c.body, binary.LittleEndian, halves(sample[pick], sample[pick]+1)))
			c.want = append(c.want, want[pick])
		}
		cases = append(cases, c)
	}
	return cases
}

// searchOnCPU returns the best hits for the vector of each ID.
func searchOnCPU(ids []int) [][]hit {
	queries := make([]vector, len(ids))
	for i, id := range ids {
		queries[i] = vectorOf(id)
	}
	var mu sync.Mutex
	best := make([][]hit, len(ids))
	inParts(vectorCount, func(from, to int) {
		found := searchPart(queries, from, to)
		mu.Lock()
		defer mu.Unlock()
		for i := range best {
			best[i] = bestOf(append(best[i], found[i]...))
		}
	})
	return best
}

func searchPart(queries []vector, from, to int) [][]hit {
	best := make([][]hit, len(queries))
	for id := from; id < to; id++ {
		v := vectorOf(id)
		for i := range queries {
			h := hit{ID: int32(id), Score: score(&queries[i], &v)}
			if len(best[i]) < top || h.Score > best[i][top-1].Score {
				best[i] = bestOf(append(best[i], h))
			}
		}
	}
	return best
}

func score(a, b *vector) float32 {
	var sum int32
	for i := range dimensions {
		sum += int32(a[i]) * int32(b[i])
	}
	return float32(sum) / (scale * scale)
}
