package core

import (
	"cmp"
	"context"
	"slices"
)

// A Use is a view with the mode that some work uses it in.
type Use struct {
	View *View
	Mode Mode
}

// A Kind says what a piece of work costs its stream.
type Kind uint8

// The kinds.
const (
	Task    Kind = iota // a kernel, a copy or a fill: it takes time, and room in the driver's queue
	Early               // a Task that may start before the one ahead of it ends, which a mark between them would prevent
	Pause               // a callback or a wait: it takes only time
	Instant             // an event or an allocation
)

// Work is one piece of work on its way to a stream. Name what it uses; then call the driver between Start and End, or
// in Run. Until Start it holds nothing, so it can simply be dropped. For a few uses it allocates nothing.
type Work struct {
	Timeline *Timeline
	// Label names the kernels that it runs, if it does.
	Label *Label
	Kind  Kind
	// Retained says that the caller keeps what it uses alive, closed or not.
	Retained bool
	// MayStall says that the driver may hold up all other calls for it.
	MayStall bool
	// Impatient has Start return ErrBusy rather than wait for an [Open] work; AwaitOpen does that.
	Impatient bool
	// Extra is how many more entries than one it may put into the driver's queue, up to MaxExtra.
	Extra uint16

	held     bool // the same for the stream
	hurried  bool
	stalling bool
	foreign  bool // the stream's owner is capturing it, so the work does not run now
	seal     bool // a mark must come before it
	follow   *Timeline
	shadow   Point // an event's place in the capture, to come after
	open     *Open
	at       Point

	n      int
	inline [inlineUses]Use
	more   []Use // all of them, if inline is too small
}

const inlineUses = 8

func (w *Work) uses() []Use {
	if w.more != nil {
		return w.more
	}
	return w.inline[:w.n]
}

// Use names something that the work reaches from its stream's context. The stream is not nil.
func (w *Work) Use(v *View, mode Mode) error {
	// Nearly every view needs no more than this.
	if v != nil && w.n < inlineUses && v.state.Load()&^published == bound && v.Object != nil && !v.ReadOnly && !v.Unordered {
		if o := v.Object; o.context.Domain == w.Timeline.domain && !o.absent.Load() && v.Ref.IsOpen() {
			if mode == MayWrite {
				mode = Write
			}
			w.inline[w.n] = Use{v, mode}
			w.n++
			return nil
		}
	}
	return w.use(v, mode)
}

func (w *Work) use(v *View, mode Mode) error {
	if err := w.UseAnywhere(v, mode); err != nil || v.Object == nil {
		return err
	}
	if v.Object.context.Domain != w.Timeline.domain {
		return w.Timeline.checkReach(v)
	}
	return nil
}

// UseAnywhere is Use for work that reaches every context, as a copy does.
func (w *Work) UseAnywhere(v *View, mode Mode) error {
	if err := v.Check(); err != nil || v.Object == nil {
		return err
	}
	switch {
	case v.Object.absent.Load() && w.Timeline.capture == nil:
		return errAbsent
	case v.ReadOnly && mode == Write:
		return ErrReadOnly
	case v.Unordered:
		mode = Unordered
	case mode == MayWrite && v.ReadOnly:
		mode = Read
	case mode == MayWrite:
		mode = Write
	}
	w.add(Use{v, mode})
	return nil
}

func (w *Work) add(u Use) {
	switch {
	case w.more != nil:
		w.more = append(w.more, u)
	case w.n < len(w.inline):
		w.inline[w.n] = u
		w.n++
	default:
		w.more = append(append(make([]Use, 0, 4*len(w.inline)), w.inline[:]...), u)
	}
}

// UseAll names, in place of any others, uses that were checked before and that [Merge] has been through.
func (w *Work) UseAll(uses []Use) { w.more = uses }

// Follow makes the work come after what has been queued on another stream.
func (w *Work) Follow(other *Timeline) { w.follow = other }

// Capturing reports, between Start and End, whether the work goes into a graph.
func (w *Work) Capturing() bool { return w.foreign || w.Timeline.capture != nil }

// Point returns the work's place after Start or Run, or the zero Point if it has none.
func (w *Work) Point() Point { return w.at }

// Start orders the stream after all that the work conflicts with. Unless it fails, End must follow, and the goroutine
// must make only brief driver calls until then.
func (w *Work) Start() error {
	if t := w.Timeline; t.exposed.Load() || t.capture != nil || len(w.more) > maxUses {
		if err := w.begin(forever); err != nil || w.foreign {
			return err
		}
	}
	mu.Lock()
	var err error
	if !w.repeat() {
		err = w.claim(forever)
		if err == nil {
			err = w.prepare()
		}
	}
	if err == nil {
		w.Timeline.flights.issuing = w.Label
	}
	mu.Unlock()
	return err
}

// End takes the result of the driver calls, and returns it with what is known of a fault.
func (w *Work) End(err error) error {
	if w.foreign {
		w.endForeign()
		return err
	}
	mu.Lock()
	err = w.end(err)
	mu.Unlock()
	return err
}

// Do is Start, f and End.
func (w *Work) Do(f func() error) error {
	if err := w.Start(); err != nil {
		return err
	}
	return w.End(f())
}

// Instantly makes a brief call that takes the GPU no time and names no uses. The caller holds the stream.
func (t *Timeline) Instantly(f func() error) error {
	w := Work{Timeline: t, Kind: Instant, held: true}
	return w.Do(f)
}

// Run is Do with a deadline. If ctx ends after the work has its place, f still runs.
func (w *Work) Run(ctx context.Context, f func() error) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	if w.foreign {
		return w.End(f())
	}
	mu.Lock()
	defer mu.Unlock()
	if err := w.claim(ctx); err != nil {
		return err
	}
	if ctx.Done() == nil {
		return w.perform(f)
	}
	if !w.MayStall && w.Extra < maxHurriedExtra && w.Timeline.cannotBlock() && hurry() {
		w.hurried = true
		return w.perform(f)
	}
	return w.performAway(ctx, f)
}

// performAway has another goroutine perform the work.
func (w *Work) performAway(ctx context.Context, f func() error) error {
	var result error
	done, away := make(chan struct{}), *w
	go func() {
		mu.Lock()
		defer mu.Unlock()
		result = away.perform(f)
		close(done)
	}()
	if late := receive(ctx, done); late != nil {
		return late
	}
	return result
}

func (w *Work) perform(f func() error) error {
	if err := w.prepare(); err != nil {
		return err
	}
	w.Timeline.flights.issuing = w.Label
	return w.end(unlocked(f))
}

// begin is called without mu.
func (w *Work) begin(ctx context.Context) (err error) {
	t := w.Timeline
	if len(w.more) > maxUses && !w.Retained {
		if err := w.check(); err != nil {
			return err
		}
		w.more = Merge(w.more)
	}
	if t.capture != nil {
		return t.capture.Keep(w)
	}
	if !t.exposed.Load() || w.held {
		return nil
	}
	w.foreign, err = t.Capturing(ctx)
	if err != nil || !w.foreign {
		return err
	}
	return w.startForeign()
}

// startForeign only holds what the work uses: any order that it added would spoil the capture. It is called without mu.
func (w *Work) startForeign() error {
	if w.follow != nil {
		return errIsolated
	}
	if _, err := w.Timeline.Hold(); err != nil {
		return err
	}
	if err := hold(w.uses(), w.Retained); err != nil {
		w.Timeline.ref.Release()
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	return brief.enter(forever)
}

func (w *Work) endForeign() {
	mu.Lock()
	brief.leave()
	mu.Unlock()
	release(w.uses())
	w.Timeline.ref.Release()
}

// hold keeps all of uses alive until release, or none. It is called without mu.
func hold(uses []Use, retained bool) error {
	for i, u := range uses {
		if retained {
			u.View.Ref.Retain()
		} else if err := u.View.Ref.Hold(); err != nil {
			release(uses[:i])
			return err
		}
	}
	return nil
}

func release(uses []Use) {
	for _, u := range uses {
		u.View.Ref.Release()
	}
}

// maxUses is the most parts of one object that a piece of work keeps apart, as each is compared with all the others.
const maxUses = 64

// Merge returns uses without repeats. Very many parts of one object become one that spans them.
func Merge(uses []Use) []Use {
	type key struct {
		whole *View
		mode  Mode
	}
	type part struct {
		key
		span Span
	}
	seen, groups := map[part]bool{}, map[key][]Use{}
	var order []key
	for _, u := range uses {
		k := key{u.View.Whole, u.Mode}
		if seen[part{k, u.View.Span}] {
			continue
		}
		seen[part{k, u.View.Span}] = true
		if groups[k] == nil {
			order = append(order, k)
		}
		groups[k] = append(groups[k], u)
	}
	merged := make([]Use, 0, len(order))
	for _, k := range order {
		group := groups[k]
		if len(group) <= maxUses {
			merged = append(merged, group...)
			continue
		}
		hull := new(View)
		hull.Bind(k.whole.Object, k.whole.Ref, 0)
		hull.Whole = k.whole
		hull.Span.Lo = slices.MinFunc(group, func(a, b Use) int { return cmp.Compare(a.View.Span.Lo, b.View.Span.Lo) }).View.Span.Lo
		hull.Span.Hi = slices.MaxFunc(group, func(a, b Use) int { return cmp.Compare(a.View.Span.Hi, b.View.Span.Hi) }).View.Span.Hi
		merged = append(merged, Use{hull, k.mode})
	}
	return merged
}
