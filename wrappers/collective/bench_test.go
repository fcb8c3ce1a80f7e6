package collective

import (
	"fmt"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

// BenchmarkQueue has the package's own cost, as the fake NCCL does nothing. All the ranks and the host are in one process.
func BenchmarkQueue(b *testing.B) {
	for _, c := range []struct{ size, perWait int }{{1, 1}, {2, 1}, {2, 100}} {
		b.Run(fmt.Sprintf("ranks=%d/perWait=%d", c.size, c.perWait), func(b *testing.B) {
			cudatest.NewFake(b, cudatest.FakeOptions{Devices: c.size})
			ranks := openRanks(b, c.size)
			joinAll(b, ranks, Options{})
			b.ResetTimer()
			OK(b, forAll(ranks, func(_ int, r *fakeRank) (err error) {
				for i := 1; i <= b.N && err == nil; i++ {
					err = r.sum(b.Context())
					if err == nil && (i%c.perWait == 0 || i == b.N) {
						err = r.Wait(b.Context())
					}
				}
				return err
			}))
			b.StopTimer()
		})
	}
}
