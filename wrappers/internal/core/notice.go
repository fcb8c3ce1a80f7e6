package core

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// A notice is what an alarm said of one piece of work. Its stream is always told, once, whoever else has heard.
// Until then, so is the first who waits for or reads what the work wrote, unless a copy or a fill has replaced that;
// and so is the first wait for the whole context.
type notice struct {
	at  Point
	err error // nil until the work has finished, and then if all went well

	streamTold, readerTold, contextTold bool
}

func (n *notice) Error() string { return n.err.Error() }

// A spoil is a part of an object whose contents a notice is about.
type spoil struct {
	span   Span
	notice *notice
}

func (o *Object) dropNotices(drop func(spoil) bool) {
	o.spoils = slices.DeleteFunc(o.spoils, func(s spoil) bool { return s.notice.streamTold || drop(s) })
}

func asNotice(err error) *notice {
	n, _ := err.(*notice) //nolint:errorlint // it is stored as it is
	return n
}

// maxNotices bounds what a stream that is never waited for keeps.
const maxNotices = 64

// keepNotice keeps the first ones, which are the likeliest cause of the rest, and the latest.
func (t *Timeline) keepNotice(n *notice) {
	if t.retired {
		t.context.tell(n)
		return
	}
	t.notices = append(t.notices[:min(len(t.notices), maxNotices-1)], n)
}

// tellStream returns the first of a stream's notices for a wait on it, which stands for them all.
func (t *Timeline) tellStream() (err error) {
	for _, n := range t.notices {
		n.streamTold = true
		err = cmp.Or(err, n.err)
	}
	t.notices = nil
	return err
}

// tellContext is takeFailure for a wait on the stream's context, and leaves the notices with the stream.
func (t *Timeline) tellContext() error {
	err := t.failure
	t.failure = nil
	var first error
	for _, n := range t.notices {
		if !n.contextTold {
			n.contextTold = true
			first = cmp.Or(first, n.err)
		}
	}
	return errors.Join(err, first)
}

// unheardOf returns what a context has kept of a closed stream, unless a reader has been told since.
func unheardOf(kept error) error {
	switch n := asNotice(kept); {
	case n == nil:
		return kept
	case n.readerTold:
		return nil
	default:
		return n.err
	}
}

// Notices are those of the work that wrote what somebody is about to read.
type Notices []*notice

func (o *Object) noticesOn(span *Span, list Notices) Notices {
	for _, s := range o.spoils {
		if s.span.overlaps(span) {
			list = append(list, s.notice)
		}
	}
	return list
}

// Notices returns those of the view's contents. v may be nil.
func (v *View) Notices() Notices {
	if v == nil || v.Object == nil || v.Unordered {
		return nil
	}
	mu.Lock()
	defer mu.Unlock()
	return v.Object.noticesOn(&v.Span, nil)
}

// Notices returns those of all that the work is going to read.
func (w *Work) Notices() (list Notices) {
	mu.Lock()
	defer mu.Unlock()
	for _, u := range w.uses() {
		if u.Mode == Read {
			list = u.View.Object.noticesOn(&u.View.Span, list)
		}
	}
	return list
}

// Await follows the read. The notices' work has finished by then, but its streams may not know yet.
func (list Notices) Await(ctx context.Context) error {
	if len(list) == 0 {
		return nil
	}
	mu.Lock()
	defer mu.Unlock()
	for _, n := range list {
		if err := n.at.wait(ctx); err != nil {
			return err
		}
	}
	return list.tell()
}

func (list Notices) tell() (err error) {
	for _, n := range list {
		if n.err != nil && !n.streamTold && !n.readerTold {
			n.readerTold = true
			err = cmp.Or(err, n.err)
		}
	}
	return err
}
