package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/collective"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// A shard is one rank's part of the index. The ranks work in rounds: rank 0 broadcasts whether there is a further
// batch and its queries, each searches its own vectors, and they gather the hits.
//
// All ranks must queue the same operations in one order, and a context that ends in Queue aborts the communicator. So
// one goroutine of each rank runs the rounds, and never with a request's context.
type shard struct {
	comm     *collective.Comm
	index    *index
	lane     *lane
	more     *mem.Buffer[int32] // 1, or 0 for the end
	gathered *mem.Buffer[hit]
	orders   chan order
}

// An order is a request on its way to the goroutine that leads the rounds.
type order struct {
	queries []mem.Float16
	hits    chan []hit // has room for the answer, as the request may have gone
}

// heartbeat is how often an idle leader runs a round, as the others wait no longer than collective.Options.Timeout.
const heartbeat = 10 * time.Second

func newShard(ctx context.Context, gpu *cuda.Context, comm *collective.Comm) *shard {
	rank, size := comm.Rank(), comm.Size()
	x := newIndex(ctx, gpu, rank*vectorCount/size, (rank+1)*vectorCount/size, 1)
	return &shard{
		comm:     comm,
		index:    x,
		lane:     <-x.free,
		more:     demo.Must(mem.Alloc[int32](gpu, 1)),
		gathered: demo.Must(mem.Alloc[hit](gpu, size*batch*top)),
		orders:   make(chan order),
	}
}

// search is a searchFunc for rank 0, while lead runs.
func (sh *shard) search(ctx context.Context, queries []mem.Float16) ([]hit, error) {
	o := order{queries: queries, hits: make(chan []hit, 1)}
	select {
	case sh.orders <- o:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case hits := <-o.hits:
		return hits, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// lead runs rank 0's rounds until stop is closed. A lost rank ends the process, as the index is then incomplete.
func (sh *shard) lead(ctx context.Context, stop <-chan struct{}) {
	for {
		select {
		case o := <-sh.orders:
			o.hits <- sh.round(ctx, o.queries)
		case <-time.After(heartbeat):
			sh.round(ctx, nil)
		case <-stop:
			demo.Check(sh.more.FillAsync(sh.lane.s, 0))
			sh.broadcast(ctx)
			return
		}
	}
}

// round is one batch, as rank 0 sees it.
func (sh *shard) round(ctx context.Context, queries []mem.Float16) []hit {
	demo.Check(sh.more.FillAsync(sh.lane.s, 1))
	demo.Check(sh.lane.queries.Data.Write(ctx, sh.lane.s, padded(queries)))
	sh.broadcast(ctx)
	sh.searchAndGather(ctx)
	return merge(demo.Must(sh.gathered.Download(ctx, sh.lane.s)))
}

// follow runs the rounds of any other rank, until rank 0 ends them.
func (sh *shard) follow(ctx context.Context) {
	for {
		sh.broadcast(ctx)
		more := demo.Must(sh.more.Download(ctx, sh.lane.s))
		if more[0] == 0 {
			return
		}
		sh.searchAndGather(ctx)
	}
}

func (sh *shard) broadcast(ctx context.Context) {
	more, queries := collective.Broadcast(sh.more, 0), collective.Broadcast(sh.lane.queries.Data, 0)
	demo.Check(sh.comm.Queue(ctx, sh.lane.s, more, queries))
}

func (sh *shard) searchAndGather(ctx context.Context) {
	demo.Check(sh.lane.queue())
	demo.Check(sh.comm.Queue(ctx, sh.lane.s, collective.AllGather(sh.gathered, sh.lane.hits)))
}

func (sh *shard) close() {
	demo.Check(errors.Join(sh.more.Close(), sh.gathered.Close()))
	sh.index.free <- sh.lane
	sh.index.close()
}

// merge returns the best hits of each query among those of all the ranks.
func merge(gathered []hit) []hit {
	var merged []hit
	for query := range batch {
		var candidates []hit
		for ofRank := range slices.Chunk(gathered, batch*top) {
			candidates = append(candidates, ofRank[query*top:(query+1)*top]...)
		}
		merged = append(merged, bestOf(candidates)...)
	}
	return merged
}

// bestOf sorts hits as algo.TopK does, with the lower ID first in a tie, and returns the top ones.
func bestOf(hits []hit) []hit {
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) })
	return hits[:min(top, len(hits))]
}
