package collective

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Host is where the ranks of one communicator meet. Afterwards it compares their operations, and tells them all when
// one is lost, so it must stay open until they have closed. It needs no GPU and no NCCL, and may be in the process of a
// rank or in any other.
type Host struct {
	venue    venue
	listener net.Listener
	running  sync.WaitGroup

	// A connection counts for nothing until it has given the token and a free rank. Before the meeting, a rank that
	// goes away only frees its place. After it, the places are final, and one that goes without leaving fails all the
	// others. Messages are sent under mu, so every rank gets them in one order.
	mu       sync.Mutex
	links    map[*link]struct{} // all that are open
	ranks    map[int]*link
	leaving  map[int]bool
	well     map[int]bool // the ranks that have said so in this round
	hurried  bool         // the ranks have been told to, in this round
	ledger   *ledger      // from the meeting on
	met      bool
	failed   bool
	closed   bool
	updating bool // news of who is missing is on its way
}

// Listen opens a host for size ranks on one address, such as "10.0.0.7:29500". With port 0 it takes any free port.
// It stops listening as soon as all have come.
func Listen(address string, size int) (*Host, error) {
	h, err := listen(context.Background(), venue{address, size, rand.Text()})
	return h, cuda.Wrap("listen for ranks", err)
}

func listen(ctx context.Context, v venue) (*Host, error) {
	if err := v.check(); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", v.address)
	if err != nil {
		return nil, err
	}
	if listener.Addr().(*net.TCPAddr).IP.IsUnspecified() { // a name can stand for that too
		return nil, errors.Join(everywhere(v.address), listener.Close())
	}
	v.address = listener.Addr().String()
	h := &Host{
		venue: v, listener: listener,
		links: map[*link]struct{}{}, ranks: map[int]*link{}, leaving: map[int]bool{}, well: map[int]bool{},
	}
	h.running.Go(h.accept)
	return h, nil
}

// ID returns what each rank needs for [Join].
func (h *Host) ID() ID {
	if h == nil || h.listener == nil {
		return ""
	}
	return h.venue.id()
}

// Close ends the host, and fails the ranks that have not closed. It may be called more than once.
func (h *Host) Close() error {
	if h == nil || h.listener == nil {
		return nil
	}
	h.mu.Lock()
	h.closed = true
	_ = h.listener.Close() // the meeting may have done that
	for l := range h.links {
		_ = l.Close()
	}
	h.mu.Unlock()
	h.running.Wait()
	return nil
}

func (h *Host) accept() {
	for {
		conn, err := h.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of descriptors, until some strays have been dropped
			time.Sleep(retryPause)
		default:
			h.running.Go(func() { h.serve(newLink(conn)) })
		}
	}
}

func (h *Host) serve(l *link) {
	defer h.forget(l)
	if !h.remember(l) {
		return
	}
	hello, err := l.receiveFirst()
	if err != nil || !h.admit(l, hello) {
		return
	}
	defer h.drop(hello.Rank)
	for {
		m, err := l.receive()
		if err != nil {
			return
		}
		m.Rank = hello.Rank
		if !h.relay(m) {
			return
		}
		if l.lines.Buffered() == 0 { // so that a burst of groups gets one answer
			h.announce()
		}
	}
}

func (h *Host) remember(l *link) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.links[l] = struct{}{}
	return !h.closed
}

func (h *Host) forget(l *link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.links, l)
	_ = l.Close()
}

// admit gives a rank its place. Without an answer, a rank that is early for the next host on this address tries again.
func (h *Host) admit(l *link, hello message) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.met || hello.Kind != kindHello || subtle.ConstantTimeCompare([]byte(hello.Token), []byte(h.venue.token)) != 1 {
		return false
	}
	if err := h.checkPlace(hello.Rank, hello.Size); err != nil {
		l.send(message{Kind: kindRefused, Text: err.Error()})
		return false
	}
	h.ranks[hello.Rank] = l
	if len(h.ranks) < h.venue.size {
		l.send(h.waiting())
		h.update()
		return true
	}
	h.met = true
	h.ledger = newLedger(h.venue.size)
	_ = h.listener.Close()
	h.broadcast(message{Kind: kindMet})
	return true
}

func (h *Host) checkPlace(rank, size int) error {
	switch {
	case size != h.venue.size:
		return invalid("the host expects %d ranks, and this one %d", h.venue.size, size)
	case h.ranks[rank] != nil:
		return invalid("another has already come as rank %d", rank)
	}
	return checkRank("rank", rank, size)
}

// update tells the ranks who is missing, a little later, so that a crowd of arrivals makes few messages.
func (h *Host) update() {
	if h.updating {
		return
	}
	h.updating = true
	time.AfterFunc(retryPause, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.updating = false
		if !h.met {
			h.broadcast(h.waiting())
		}
	})
}

func (h *Host) waiting() message {
	const maxNamed = 8
	var names []string
	for rank := 0; rank < h.venue.size && len(names) < maxNamed; rank++ {
		if h.ranks[rank] == nil {
			names = append(names, strconv.Itoa(rank))
		}
	}
	if more := h.venue.size - len(h.ranks) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return message{Kind: kindWaiting, Text: strings.Join(names, ", ")}
}

// drop follows the end of a rank's connection.
func (h *Host) drop(rank int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.ranks, rank)
	delete(h.well, rank)
	switch {
	case !h.met:
		h.update()
	case !h.leaving[rank]:
		h.fail(message{Kind: kindFailed, Rank: rank, Text: "it went away without closing its communicator"})
	default:
		h.endRound()
	}
}
