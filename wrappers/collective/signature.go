package collective

import (
	"fmt"
	"strings"
)

// A signature is all of an operation on which the ranks must agree.
type signature struct {
	Verb      verb
	Len       int       `json:",omitempty"` // of the shorter buffer, in elements
	Type      string    `json:",omitempty"` // see layoutOf
	Reduction Reduction `json:",omitempty"`
	Rank      int       `json:",omitempty"` // the root or the peer
}

// capture stands for all that a rank does once it has captured an operation, as nobody sees the launches of a graph.
const capture verb = "a capture"

func (v verb) isPaired() bool { return v == send || v == receive }

// counterpart returns what the peer must queue for a send or a receive of rank.
func (s signature) counterpart(rank int) signature {
	s.Rank = rank
	if s.Verb == send {
		s.Verb = receive
	} else {
		s.Verb = send
	}
	return s
}

var reductionNames = map[Reduction]string{Sum: "Sum", Product: "Product", Max: "Max", Min: "Min", Average: "Average"}

func (s signature) String() string {
	var text strings.Builder
	text.WriteString(string(s.Verb))
	if s.Verb == allReduce || s.Verb == reduce || s.Verb == reduceScatter {
		fmt.Fprintf(&text, " (%s)", reductionNames[s.Reduction])
	}
	fmt.Fprintf(&text, " of %d %s", s.Len, s.Type)
	switch s.Verb {
	case send, reduce:
		fmt.Fprintf(&text, " to rank %d", s.Rank)
	case receive, broadcast:
		fmt.Fprintf(&text, " from rank %d", s.Rank)
	case allGather, reduceScatter:
		text.WriteString(" per rank")
	}
	return text.String()
}
