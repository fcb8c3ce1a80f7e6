package main

import (
	"context"
	"errors"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// A job has the table on the GPU, and room for the query's steps. Each buffer is a column.
type job struct {
	customers, cents         *mem.Buffer[int32]
	keptCustomers, keptCents *mem.Buffer[int32]
	groups                   *mem.Buffer[int32]
	totals                   *mem.Buffer[int64]
}

// run leaves each customer's total of the sales from least cents up in groups and totals, and returns their number.
func (j *job) run(ctx context.Context, s *cuda.Stream, least int32) (int, error) {
	large := algo.Where("x >= least", algo.With("least", least))
	kept, err := algo.SelectPairs(ctx, s, j.keptCents, j.keptCustomers, j.cents, j.customers, large)
	if err != nil {
		return 0, err
	}
	keys, keysErr := j.keptCustomers.View(0, kept)
	values, valuesErr := j.keptCents.View(0, kept)
	if err := errors.Join(keysErr, valuesErr); err != nil {
		return 0, err
	}
	if err := algo.SortPairs(s, keys, values, keys, values, algo.Ascending); err != nil {
		return 0, err
	}
	return algo.ReduceByKey(ctx, s, j.groups, j.totals, keys, algo.Convert[int64](values), algo.Add[int64]())
}

func newJob(gpu *cuda.Context, s *cuda.Stream, t table) *job {
	return &job{
		customers:     demo.Must(mem.Upload(s, t.customers)),
		cents:         demo.Must(mem.Upload(s, t.cents)),
		keptCustomers: demo.Must(mem.Alloc[int32](gpu, rows)),
		keptCents:     demo.Must(mem.Alloc[int32](gpu, rows)),
		groups:        demo.Must(mem.Alloc[int32](gpu, customers)),
		totals:        demo.Must(mem.Alloc[int64](gpu, customers)),
	}
}

func (j *job) close() {
	demo.Check(errors.Join(j.customers.Close(), j.cents.Close(), j.keptCustomers.Close(), j.keptCents.Close()))
	demo.Check(errors.Join(j.groups.Close(), j.totals.Close()))
}
