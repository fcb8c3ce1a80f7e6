package collective

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// arrive starts to meet as a rank.
func arrive(ctx context.Context, v venue, rank int) func() (*seat, error) {
	return start(func() (*seat, error) { return meet(ctx, v.find, rank) })
}

// seated waits for a rank's meeting, and keeps its seat until the test ends.
func seated(t *testing.T, arrival func() (*seat, error)) *seat {
	t.Helper()
	s := Must(arrival())(t)
	t.Cleanup(s.close)
	return s
}

func awaitRanks(t *testing.T, h *Host, n int) {
	t.Helper()
	eventually(t, "the number of ranks", func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		return len(h.ranks) == n
	})
}

func TestRanksMeetByTheID(t *testing.T) {
	host := Keep(Listen(loopback, 4))(t)
	if address := host.listener.Addr().String(); !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("it listens on %s", address)
	}
	v := Must(host.ID().parse())(t)
	var arrivals []func() (*seat, error)
	for rank := range 4 {
		arrivals = append(arrivals, arrive(patiently(t), v, rank))
	}
	for rank, arrival := range arrivals {
		if s := seated(t, arrival); s.rank != rank || s.size != 4 {
			t.Errorf("rank %d is seated as %d of %d", rank, s.rank, s.size)
		}
	}
	if _, err := host.listener.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("after the meeting, the listener gives %v", err)
	}
}

func TestAnIDMayComeAsALineOfAFile(t *testing.T) {
	host := Keep(Listen(loopback, 1))(t)
	if v := Must((host.ID() + "\r\n").parse())(t); v != host.venue {
		t.Errorf("it leads to %q", v.id())
	}
}

func TestTheDeadlineNamesThoseWhoNeverCame(t *testing.T) {
	host := Keep(Listen(loopback, 12))(t)
	early := arrive(patiently(t), host.venue, 2)
	awaitRanks(t, host, 1)
	s, answer, err := knock(patiently(t), host.venue.find, 0)
	OK(t, err)
	_, err = s.awaitOthers(soon(t), answer)
	Fails(t, err, ErrPeerLost, "these ranks have not come: 1, 3, 4, 5, 6, 7, 8, 9, and 2 more")
	Fails(t, err, context.DeadlineExceeded)

	OK(t, host.Close())
	Fails(t, Err(early()), ErrPeerLost, "the host went away")
}

func TestAHostThatDoesNotAnswer(t *testing.T) {
	testenv.Slow(t)
	silent := Keep(net.Listen("tcp", loopback))(t)
	other := Keep(Listen(loopback, 2))(t)
	for name, address := range map[string]string{
		"nobody": "127.0.0.1:" + freePort(t), "silent": silent.Addr().String(), "another job's": other.venue.address,
	} {
		t.Run(name, func(t *testing.T) {
			_, err := meet(soon(t), venue{address, 2, "token"}.find, 1)
			Fails(t, err, ErrPeerLost, "the host did not answer", address)
			Fails(t, err, context.DeadlineExceeded)
		})
	}
}

func TestStraysDoNoHarm(t *testing.T) {
	host := Keep(Listen(loopback, 2))(t)
	first := arrive(patiently(t), host.venue, 0)
	awaitRanks(t, host, 1)
	Keep(net.Dial("tcp", host.venue.address))(t) // it says nothing, and stays
	for _, text := range []string{
		"GET / HTTP/1.1\r\n\r\n",
		"\x00\xff\n",
		"null\n",
		strings.Repeat("x", 3*maxMessage),
		`{"Kind":"failed","Text":"boo"}` + "\n",
		`{"Kind":"cudagen collective 1","Rank":1,"Size":2}` + "\n",
		`{"Kind":"cudagen collective 1","Token":"guess","Rank":1,"Size":2}` + "\n",
		`{"Kind":"cudagen collective 2","Token":"` + host.venue.token + `","Rank":1,"Size":2}` + "\n",
	} {
		stray := newLink(Keep(net.Dial("tcp", host.venue.address))(t))
		_, _ = io.WriteString(stray, text) // the host may hang up first
		if m, err := stray.receiveFirst(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%.40q was answered with %+v, %v", text, m, err)
		}
	}
	seated(t, arrive(patiently(t), host.venue, 1))
	seated(t, first)
}

func TestWrongRanksAreRefusedAndDoNoHarm(t *testing.T) {
	host := Keep(Listen(loopback, 2))(t)
	first := arrive(patiently(t), host.venue, 0)
	awaitRanks(t, host, 1)
	for _, c := range []struct {
		rank, size int
		want       string
	}{
		{0, 2, "another has already come as rank 0"},
		{1, 3, "the host expects 2 ranks, and this one 3"},
		{2, 2, "the rank is 2, and the ranks are 0 to 1"},
		{-1, 2, "the rank is -1"},
	} {
		v := venue{host.venue.address, c.size, host.venue.token}
		Fails(t, Err(meet(patiently(t), v.find, c.rank)), cuda.ErrInvalidValue, c.want)
	}
	seated(t, arrive(patiently(t), host.venue, 1))
	seated(t, first)
}

func TestARankThatGoesBeforeTheMeetingCanComeAgain(t *testing.T) {
	host := Keep(Listen(loopback, 2))(t)
	ctx, cancel := context.WithCancel(t.Context())
	gone := arrive(ctx, host.venue, 0)
	awaitRanks(t, host, 1)
	cancel()
	Fails(t, Err(gone()), context.Canceled)
	awaitRanks(t, host, 0)
	again := arrive(patiently(t), host.venue, 0)
	seated(t, arrive(patiently(t), host.venue, 1))
	seated(t, again)
}

func TestBadAddressesAndIDs(t *testing.T) {
	for _, c := range []struct {
		address string
		size    int
		want    string
	}{
		{":0", 2, "every address"},
		{"0.0.0.0:0", 2, "every address"},
		{"[::]:0", 2, "every address"},
		{"127.0.0.1", 2, "missing port"},
		{"127.0.0.1:99999", 2, "the port"},
		{"127.0.0.1:", 2, "the port"},
		{loopback, 0, "the number of ranks is 0"},
		{loopback, maxSize + 1, "the number of ranks is 1048577"},
	} {
		Fails(t, venue{c.address, c.size, "token"}.check(), cuda.ErrInvalidValue, c.want)
	}
	Fails(t, Err(Listen(loopback, -1)), cuda.ErrInvalidValue, "listen for ranks")
	for _, id := range []ID{"", "127.0.0.1:1", "127.0.0.1:1/2", "127.0.0.1:1/two/token", "/2/token"} {
		Fails(t, Err(id.parse()), cuda.ErrInvalidValue)
	}
	for _, h := range []*Host{nil, {}} {
		if h.ID() != "" || h.Close() != nil {
			t.Errorf("the host %v is of use", h)
		}
	}
}

func TestNCCLIsConfinedToOneInterface(t *testing.T) {
	forgetNetwork(t)
	local := net.IPv4(127, 0, 0, 1)
	name := Must(interfaceOf(local))(t)
	OK(t, confine(local))
	OK(t, confine(local))
	settings := func() string {
		return os.ExpandEnv("$NCCL_SOCKET_IFNAME $NCCL_SOCKET_FAMILY $NCCL_RAS_ENABLE")
	}
	if got := settings(); got != "="+name+" AF_INET 0" {
		t.Errorf("NCCL is given %q", got)
	}
	confined.name = "another0"
	Fails(t, confine(local), cuda.ErrInvalidValue, "NCCL keeps to the interface another0")

	forgetNetwork(t)
	t.Setenv("NCCL_SOCKET_IFNAME", "mine0")
	t.Setenv("NCCL_RAS_ENABLE", "1")
	OK(t, confine(local))
	if got := settings(); got != "mine0  1" {
		t.Errorf("the user's settings have become %q", got)
	}
}
