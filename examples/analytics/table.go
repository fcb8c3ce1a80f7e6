package main

import "math/rand/v2"

const (
	rows      = 100_000_000
	customers = 1_000_000
	maxCents  = 100_000 // a sale is less than this
)

// A table is sales, by columns. Whole cents add up to the same total in any order, so the check can be exact.
type table struct {
	customers, cents []int32
}

func randomTable() table {
	t := table{customers: make([]int32, rows), cents: make([]int32, rows)}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		t.customers[i] = random.Int32N(customers)
		t.cents[i] = random.Int32N(maxCents)
	}
	return t
}

// query is the job in plain Go, for a least that is above 0.
func (t table) query(least int32) (groups []int32, totals []int64) {
	sums := make([]int64, customers)
	for i, cents := range t.cents {
		if cents >= least {
			sums[t.customers[i]] += int64(cents)
		}
	}
	for customer, sum := range sums {
		if sum > 0 {
			groups = append(groups, int32(customer))
			totals = append(totals, sum)
		}
	}
	return groups, totals
}
