package collective

import "errors"

// relay acts on a rank's message, and reports whether it was one that a rank may send.
func (h *Host) relay(m message) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case !h.met:
		return false
	case m.Kind == kindKey && m.Rank == 0:
		h.broadcast(m)
	case m.Kind == kindQueued:
		return h.compare(m)
	case m.Kind == kindWell:
		h.well[m.Rank] = true
		h.endRound()
	case m.Kind == kindEcho:
		h.ranks[m.Rank].send(m)
	case m.Kind == kindHurry:
		h.hurry()
	case m.Kind == kindFailed:
		h.fail(m)
	case m.Kind == kindLeaving && !h.leaving[m.Rank]:
		h.leaving[m.Rank] = true
		if len(h.leaving) == h.venue.size {
			h.broadcast(message{Kind: kindOver})
		}
	default:
		return false
	}
	return true
}

// compare enters operations in the ledger, and reports whether the rank may send them.
func (h *Host) compare(m message) bool {
	if h.failed {
		return true
	}
	err := h.ledger.enter(m.Rank, m.Ops, m.More)
	if errors.Is(err, errProtocol) {
		return false
	}
	if err != nil {
		h.fail(message{Kind: kindMismatch, Text: err.Error()})
	}
	return true
}

// announce tells the ranks how far they are agreed to.
func (h *Host) announce() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.met || h.failed {
		return
	}
	for rank := range h.ledger.news {
		if l := h.ranks[rank]; l != nil {
			l.send(message{Kind: kindAgreed, Count: h.ledger.accounts[rank].agreed})
		}
	}
	clear(h.ledger.news)
}

func (h *Host) hurry() {
	if !h.hurried {
		h.hurried = true
		h.broadcast(message{Kind: kindHurry})
	}
}

// endRound does so once every rank is well. One that has left after its work has no kernel to abort.
// It is also when the host looks for ranks that wait in vain, which would cost too much at every message.
func (h *Host) endRound() {
	if len(h.well) < len(h.ranks) || h.failed {
		return
	}
	if err := h.ledger.checkDeserted(h.leaving); err != nil {
		h.fail(message{Kind: kindDeserted, Text: err.Error()})
		return
	}
	if err := h.ledger.checkCircle(); err != nil {
		h.fail(message{Kind: kindMismatch, Text: err.Error()})
		return
	}
	clear(h.well)
	h.hurried = false
	h.broadcast(message{Kind: kindRound})
}

// fail passes on only the first failure, which is the cause of the others.
func (h *Host) fail(m message) {
	if !h.failed {
		h.failed = true
		h.broadcast(m)
	}
}

func (h *Host) broadcast(m message) {
	for _, l := range h.ranks {
		l.send(m)
	}
}
