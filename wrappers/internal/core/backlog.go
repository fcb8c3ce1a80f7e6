package core

import "context"

// The GPU cannot take work back. So where requests come faster than it serves them, each one that gives up at its
// deadline would leave more behind, and the later ones would never catch up. A backlog bounds that.
type backlog struct {
	abandoned int // streams whose work nobody waits for
	shrunk    signal
}

// maxAbandoned is far more than a GPU runs at once, so work that waits for the backlog would mostly have queued behind it.
const maxAbandoned = 256

// Abandon counts the stream in its context's backlog, until it is closed and its work has finished.
// It does nothing once that has happened.
func (t *Timeline) Abandon() {
	mu.Lock()
	defer mu.Unlock()
	if _, live := t.context.streams[t]; live {
		t.abandoned = true
		t.context.backlog.abandoned++
	}
}

func (b *backlog) remove(t *Timeline) {
	if t.abandoned {
		b.abandoned--
		b.shrunk.raise()
	}
}

// AwaitBacklog waits until the context has room for more work that may be abandoned.
func (c *Context) AwaitBacklog(ctx context.Context) error {
	mu.Lock()
	defer mu.Unlock()
	for c.backlog.abandoned >= maxAbandoned {
		if err := c.backlog.shrunk.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}
