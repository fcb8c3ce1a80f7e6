package owner_test

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cudagen/cudagen/wrappers/owner"
)

func TestChildrenKeepParents(t *testing.T) {
	var freed []string
	open := func(name string, parent *owner.Ref, err error) *owner.Ref {
		r := new(owner.Ref)
		r.Open(name, parent, func() error {
			freed = append(freed, name)
			return err
		})
		return r
	}
	broken := errors.New("broken")
	parent := open("parent", nil, broken)
	child := open("child", parent, nil)
	if err := errors.Join(parent.Close(), child.Hold(), child.Close(), child.Close()); err != nil || len(freed) > 0 {
		t.Fatalf("error %v, and %v freed while the child is held", err, freed)
	}
	if err := child.Hold(); !errors.Is(err, owner.ErrClosed) || err.Error() != "the child is closed" {
		t.Errorf("a hold after Close: %v", err)
	}
	child.Retain()
	child.Release()
	if err := child.Drop(); !errors.Is(err, broken) || !slices.Equal(freed, []string{"child", "parent"}) {
		t.Errorf("error %v, freed %v", err, freed)
	}
}

func TestZeroValuesAreClosed(t *testing.T) {
	var r owner.Ref
	_, unread := owner.Reader[int](nil).Bool(0)
	for _, err := range []error{r.Hold(), owner.Nil("thing"), unread} {
		if !errors.Is(err, owner.ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
	if err := r.Close(); err != nil {
		t.Error(err)
	}
}

func TestCloseRacesWithHolds(t *testing.T) {
	for range 200 {
		var r owner.Ref
		var frees atomic.Int32
		r.Open("thing", nil, func() error {
			frees.Add(1)
			return nil
		})
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for i := 0; r.Hold() == nil; i++ {
					if runtime.Gosched(); frees.Load() != 0 {
						t.Error("freed while held")
					}
					if r.Release(); i == 3 {
						_ = r.Close()
					}
				}
			})
		}
		if wg.Wait(); frees.Load() != 1 {
			t.Fatalf("freed %d times", frees.Load())
		}
	}
}

func TestLeakReport(t *testing.T) {
	var early, parent, lost, closed, failed, excused owner.Ref
	early.Open("early", nil, nil)
	stop := owner.TrackLeaks()
	parent.Open("parent", nil, nil)
	lost.Open("lost", &parent, nil)
	closed.Open("closed", nil, nil)
	failed.Open("failed", nil, func() error { return errors.New("refused") })
	excused.Open("excused", nil, nil)
	excused.Untrack()
	_ = errors.Join(parent.Close(), closed.Close(), failed.Close())

	var got []string
	for _, leak := range stop() {
		first, stack, _ := strings.Cut(leak.String(), "\n")
		if got = append(got, first); !strings.Contains(stack, "TestLeakReport") {
			t.Errorf("the stack lacks the test:\n%s", stack)
		}
	}
	if want := []string{"lost not closed, made at", "failed not freed (refused), made at"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
