package collective

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
)

// A script has the groups of each rank.
type script [][][]signature

func sumOf(n int) signature       { return signature{Verb: allReduce, Len: n, Type: "float32"} }
func sendTo(rank int) signature   { return signature{Verb: send, Len: 1, Type: "int8", Rank: rank} }
func takeFrom(rank int) signature { return signature{Verb: receive, Len: 1, Type: "int8", Rank: rank} }

var captured = signature{Verb: capture}

// run enters the groups in a random one of the orders in which they could reach the host, and returns its verdict.
func (s script) run(random *rand.Rand) (agreed []uint64, err error) {
	var turns []int
	for rank, groups := range s {
		turns = append(turns, slices.Repeat([]int{rank}, len(groups))...)
	}
	random.Shuffle(len(turns), func(i, j int) { turns[i], turns[j] = turns[j], turns[i] })
	l, next := newLedger(len(s)), make([]int, len(s))
	for _, rank := range turns {
		if err := cmp.Or(l.checkCircle(), l.enter(rank, s[rank][next[rank]], false)); err != nil {
			return nil, err
		}
		next[rank]++
	}
	for _, a := range l.accounts {
		agreed = append(agreed, a.agreed)
	}
	return agreed, l.checkCircle()
}

func TestHowFarRanksAreAgreedTo(t *testing.T) {
	for name, c := range map[string]struct {
		script script
		want   []uint64
	}{
		"one is behind": {script{{{sumOf(1)}, {sumOf(2)}}, {{sumOf(1)}, {sumOf(2)}}, {{sumOf(1)}}}, []uint64{1, 1, 1}},
		"a ring": {
			script{{{sendTo(1), takeFrom(2)}}, {{takeFrom(0), sendTo(2)}}, {{sendTo(0), takeFrom(1)}}}, []uint64{1, 1, 1},
		},
		"a pair needs no third":   {script{{{sendTo(1)}}, {{takeFrom(0)}}, {}}, []uint64{1, 1, 0}},
		"sends grouped otherwise": {script{{{sendTo(1), sendTo(1)}}, {{takeFrom(0)}, {takeFrom(0)}}}, []uint64{1, 2}},
		"half of a group":         {script{{{sendTo(1), sumOf(1)}}, {{takeFrom(0)}}}, []uint64{0, 1}},
		"to itself":               {script{{{sendTo(0), takeFrom(0)}}, {}}, []uint64{1, 0}},
		"what is handed on waits for its source": {
			script{{}, {{takeFrom(0)}, {sendTo(2)}}, {{takeFrom(1)}}}, []uint64{0, 0, 0},
		},
		"a graph against direct calls": {
			script{{{captured}}, {{sumOf(1)}, {sendTo(0), takeFrom(0)}, {sumOf(2)}}, {{sumOf(1)}}}, []uint64{1, 2, 1},
		},
	} {
		for seed := range uint64(50) {
			agreed, err := c.script.run(rand.New(rand.NewPCG(seed, 0)))
			if err != nil || !slices.Equal(agreed, c.want) {
				t.Fatalf("%s, seed %d: %v, %v; want %v", name, seed, agreed, err, c.want)
			}
		}
	}
}

func TestHowRanksDisagree(t *testing.T) {
	const one, two = "an all-reduce (Sum) of 1 float32", "an all-reduce (Sum) of 2 float32"
	for want, s := range map[string]script{
		"as collective operation 3, rank 0 queued " + one + ", and rank 1 queued " + two: {
			{{sumOf(5)}, {sumOf(6), sumOf(1)}}, {{sumOf(5)}, {sumOf(6), sumOf(2)}},
		},
		"as collective operation 2, rank 0 queued " + two + ", and rank 1 queued no more in that group": {
			{{sumOf(1), sumOf(2)}}, {{sumOf(1)}, {sumOf(2)}},
		},
		// Before a capture, and beside one.
		"as collective operation 1, rank 0 queued " + one + ", and rank 1 queued " + two: {
			{{sumOf(1)}, {captured}}, {{sumOf(2)}, {captured}},
		},
		"as collective operation 1, rank 1 queued " + one + ", and rank 2 queued " + two: {
			{{captured}}, {{sumOf(1)}}, {{sumOf(2)}},
		},
		"rank 0 waits for rank 1 in a send of 1 int8 to rank 1, and rank 1 waits for rank 0 in " + one: {
			{{sendTo(1)}, {sumOf(1)}}, {{sumOf(1)}, {takeFrom(0)}},
		},
		"rank 0 waits for rank 1 in a send of 1 int8 to rank 1, " +
			"and rank 1 waits for rank 2 in a send of 1 int8 to rank 2, " +
			"and rank 2 waits for rank 3 in a send of 1 int8 to rank 3, and so on through 1 more": {
			{{sendTo(1)}}, {{sendTo(2)}}, {{sendTo(3)}}, {{sendTo(0)}},
		},
	} {
		for seed := range uint64(50) {
			if _, err := s.run(rand.New(rand.NewPCG(seed, 0))); err == nil || err.Error() != want {
				t.Fatalf("seed %d: %v\nwant %s", seed, err, want)
			}
		}
	}
}

// rightScript deals one sequence of operations out to the ranks. Each groups its sends and receives as it likes.
func rightScript(random *rand.Rand) script {
	s := make(script, 2+random.IntN(4))
	add := func(rank int, op signature) {
		last := len(s[rank]) - 1
		if last >= 0 && op.Verb.isPaired() && random.IntN(2) == 0 {
			s[rank][last] = append(s[rank][last], op)
		} else {
			s[rank] = append(s[rank], []signature{op})
		}
	}
	for n := range 30 {
		from, to := random.IntN(len(s)), random.IntN(len(s))
		if from == to {
			for rank := range s {
				add(rank, sumOf(n))
			}
			continue
		}
		op := signature{Verb: send, Len: n, Rank: to}
		add(from, op)
		add(to, signature{Verb: receive, Len: n, Rank: from})
	}
	return s
}

func TestRandomProgramsPassUntilOneLengthIsChanged(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		s := rightScript(random)
		passes := func(s script) {
			t.Helper()
			agreed, err := s.run(random)
			OK(t, err)
			for rank, groups := range s {
				Equal(t, agreed[rank], uint64(len(groups)))
			}
		}
		passes(s)

		rank := random.IntN(len(s))
		at := random.IntN(len(s[rank]))
		withGraph := slices.Clone(s)
		withGraph[rank] = append(slices.Clone(s[rank][:at]), []signature{captured})
		passes(withGraph)

		s[rank][at][random.IntN(len(s[rank][at]))].Len += 100
		if _, err := s.run(random); err == nil {
			t.Fatalf("seed %d: a change to group %d of rank %d has passed", seed, at, rank)
		}
	}
}

func TestTheLedgerRefusesWhatNoRankSends(t *testing.T) {
	l := newLedger(3)
	OK(t, l.enter(2, []signature{captured}, false))
	for name, err := range map[string]error{
		"nothing":              l.enter(1, nil, false),
		"no such peer":         l.enter(1, []signature{sendTo(3)}, false),
		"a capture in a group": l.enter(0, []signature{captured, sumOf(1)}, false),
		"after a capture":      l.enter(2, []signature{sumOf(1)}, false),
	} {
		if !errors.Is(err, errProtocol) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheLedgerKeepsNothingForARankThatHasCaptured(t *testing.T) {
	l := newLedger(2)
	OK(t, l.enter(0, []signature{sendTo(1), takeFrom(1), sumOf(1)}, false))
	OK(t, l.enter(1, []signature{captured}, false))
	OK(t, l.enter(0, []signature{sendTo(1), takeFrom(1), sumOf(1)}, false))
	Equal(t, len(l.compared.unpaired)+len(l.compared.steps), 0)
}

func TestADesertedRankHearsHowFarTheOtherCame(t *testing.T) {
	l := newLedger(2)
	for rank := range 2 {
		OK(t, l.enter(rank, []signature{sumOf(1), sumOf(2)}, false))
	}
	OK(t, l.enter(0, []signature{sumOf(3)}, false))
	const want = "rank 1 has closed after 2 collective operations, " +
		"and rank 0 waits for it in an all-reduce (Sum) of 3 float32"
	if err := l.checkDeserted(map[int]bool{1: true}); err == nil || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}
