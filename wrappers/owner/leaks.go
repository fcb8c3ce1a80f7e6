package owner

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Leak is a handle that was not closed, or whose free failed.
type Leak struct {
	Kind  string
	Stack string // where it was made
	Err   error  // of the failed free; nil if it is still open
}

func (l Leak) String() string {
	if l.Err != nil {
		return fmt.Sprintf("%s not freed (%v), made at\n%s", l.Kind, l.Err, l.Stack)
	}
	return fmt.Sprintf("%s not closed, made at\n%s", l.Kind, l.Stack)
}

type birth struct {
	order   uint64
	callers []uintptr
	err     error
}

var (
	tracking atomic.Int32 // how many reports are under way
	births   struct {
		sync.Mutex
		count uint64
		of    map[*Ref]birth
	}
)

// TrackLeaks notes where each handle is made, at a cost of about a microsecond, until stop is called.
// stop returns those that have leaked, oldest first.
func TrackLeaks() (stop func() []Leak) {
	births.Lock()
	defer births.Unlock()
	if tracking.Add(1) == 1 {
		births.of = map[*Ref]birth{}
	}
	first := births.count + 1
	return sync.OnceValue(func() (leaks []Leak) {
		births.Lock()
		defer births.Unlock()
		byAge := func(a, b *Ref) int { return cmp.Compare(births.of[a].order, births.of[b].order) }
		for _, r := range slices.SortedFunc(maps.Keys(births.of), byAge) {
			// One that is closed but alive is kept by an open one, which is the leak.
			if b := births.of[r]; b.order >= first && (b.err != nil || r.state.Load()&open != 0) {
				leaks = append(leaks, Leak{r.kind, formatStack(b.callers), b.err})
			}
		}
		if tracking.Add(-1) == 0 {
			births.of = nil
		}
		return leaks
	})
}

func track(r *Ref) {
	callers := make([]uintptr, 32)
	callers = callers[:runtime.Callers(3, callers)]
	births.Lock()
	defer births.Unlock()
	if births.of != nil {
		births.count++
		births.of[r] = birth{order: births.count, callers: callers}
	}
}

func untrack(r *Ref, err error) {
	births.Lock()
	defer births.Unlock()
	if b, ok := births.of[r]; ok && err != nil {
		b.err = err
		births.of[r] = b
	} else {
		delete(births.of, r)
	}
}

func formatStack(callers []uintptr) string {
	var b strings.Builder
	frames := runtime.CallersFrames(callers)
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		fmt.Fprintf(&b, "\t%s\n\t\t%s:%d\n", f.Function, f.File, f.Line)
	}
	return b.String()
}
