package cudatest_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

func TestAStuckCallbackFailsOnlyItsTest(t *testing.T) {
	needFake(t)
	cudatest.ShortenStuckLimit(t)
	release := make(chan struct{})
	got := verdict(t, func(spy testing.TB) {
		f := cudatest.NewFake(spy, cudatest.FakeOptions{})
		runtime.LockOSThread()
		ok(spy, cu.Init(0))
		ok(spy, cu.CtxCreate(new(cu.Context), 0, 0))
		f.TakeLeaks()
		hostFunc(t, 0, func() { <-release })
	})
	if !strings.Contains(got, "a host callback is still running") {
		t.Errorf("got %q, want a complaint about the callback", got)
	}
	if got := verdict(t, func(spy testing.TB) { start(spy) }); !strings.Contains(got, "still stuck") {
		t.Errorf("got %q, want a refusal to start", got)
	}
	close(release)
	start(t)
	equal(t, download(t, alloc(t, 1), 1), "\xa5")
}
