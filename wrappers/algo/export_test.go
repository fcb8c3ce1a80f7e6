package algo

import (
	"testing"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// TemporaryBytes returns how much memory the package keeps for a context that has run an algorithm.
func TemporaryBytes(gpu *cuda.Context) (uint64, error) {
	return engineOf(gpu).pool.count(cu.MempoolAttrReservedMemCurrent)
}

// LimitPrograms lowers the bound on a context's modules for the rest of the test.
func LimitPrograms(t *testing.T, n int) {
	before := maxPrograms
	maxPrograms = n
	t.Cleanup(func() { maxPrograms = before })
}
