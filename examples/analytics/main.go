// Command analytics filters, sorts and groups 100 million rows, with no kernel of its own. job.run is the GPU's part of
//
//	SELECT customer, SUM(cents) FROM sales WHERE cents >= ? GROUP BY customer ORDER BY customer
//
// It checks the result against plain Go. With -torch it also times the job against the same steps in PyTorch.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

func main() {
	torch := flag.Bool("torch", false, "also time the job against PyTorch")
	flag.Parse()
	if !run(*torch) {
		fmt.Println("-torch needs python3 with PyTorch for CUDA")
		os.Exit(77)
	}
}

func run(torch bool) (complete bool) {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	t := randomTable()
	j := newJob(gpu, s, t)
	defer j.close()

	check(ctx, s, j, t, maxCents/2)
	check(ctx, s, j, t, maxCents-100) // leaves most customers out
	if torch {
		return compare(ctx, s, j, maxCents/2)
	}
	return true
}

func check(ctx context.Context, s *cuda.Stream, j *job, t table, least int32) {
	what := fmt.Sprintf("the sales of %d cents or more", least)
	n, err := j.run(ctx, s, least)
	if err != nil {
		log.Fatalf("group %s: %v", what, err)
	}
	groups := demo.Must(j.groups.Download(ctx, s))
	totals := demo.Must(j.totals.Download(ctx, s))

	wantGroups, wantTotals := t.query(least)
	demo.Expect("the GPU's number of customers for "+what, n, len(wantGroups))
	for i := range n {
		if groups[i] != wantGroups[i] || totals[i] != wantTotals[i] {
			log.Fatalf("group %d of %s is customer %d with %d cents on the GPU, and customer %d with %d in plain Go",
				i, what, groups[i], totals[i], wantGroups[i], wantTotals[i])
		}
	}
	fmt.Printf("of %d rows, %s come from %d customers, with the same totals as in plain Go\n", rows, what, n)
}
