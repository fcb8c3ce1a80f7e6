package ipc

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
)

// MaxBytes is the most that [Conn.SendBytes] takes.
const MaxBytes = 64 << 10

const (
	magic   = "GIPC"
	version = 1

	prefixSize = 24 // the fields that every version has
	headerSize = 152
	maxMessage = headerSize + MaxBytes
)

// thisProcess tells this process's messages from others'. A process ID would not, between containers.
var thisProcess = rand.Uint64() | 1

type kind uint16

const (
	kindBuffer kind = iota + 1
	kindPoolBuffer
	kindMappedBuffer
	kindEvent
	kindPool
	kindPhysical
	kindBytes
	kindRelease
	kindGoodbye
)

var kinds = [...]struct {
	name        string // as the receiver asks for it
	descriptors int
}{
	kindBuffer:       {"a buffer", 0},
	kindPoolBuffer:   {"a buffer", 0},
	kindMappedBuffer: {"a buffer", 1},
	kindEvent:        {"an event", 0},
	kindPool:         {"a pool", 1},
	kindPhysical:     {"physical memory", 1},
	kindBytes:        {"bytes", 0},
	kindRelease:      {"a release", 0},
	kindGoodbye:      {"a goodbye", 0},
}

func (k kind) String() string { return kinds[k].name }

// A header is the start of every message, in the order of the wire. docs/sharing.md describes it.
type header struct {
	Magic   [4]byte
	Version uint16
	Kind    kind
	ID      uint64
	Size    uint64

	Process     uint64
	Device      [16]byte
	Pool        uint64
	Extent      uint64
	Offset      uint64
	Count       uint64
	ElementSize uint64
	Handle      [64]byte
}

type message struct {
	header
	tail []byte // a buffer's element type, the user's bytes, or why a release is a refusal
}

func (m message) encode() []byte {
	copy(m.Magic[:], magic)
	m.Version, m.Size = version, uint64(headerSize+len(m.tail))
	packet, _ := binary.Append(make([]byte, 0, m.Size), binary.LittleEndian, &m.header) // a header has a fixed size
	return append(packet, m.tail...)
}

// decode checks all that needs no driver. With an error, the message still has its Kind and ID if they could be read.
func decode(packet []byte, descriptors int) (m message, err error) {
	if len(packet) < prefixSize {
		return m, badMessage("it is truncated: %d bytes are less than a header", len(packet))
	}
	if string(packet[:len(magic)]) != magic {
		return m, badMessage("it starts with %q, not %q", packet[:len(magic)], magic)
	}
	var padded [headerSize]byte
	tail := packet[copy(padded[:], packet):]
	_, _ = binary.Decode(padded[:], binary.LittleEndian, &m.header) // it is long enough
	switch size := uint64(len(packet)); {
	case m.Version != version:
		return m, badMessage("it has version %d, and this library reads version %d", m.Version, version)
	case size > maxMessage || m.Size > maxMessage:
		return m, badMessage("it is too large: the limit is %d bytes", maxMessage)
	case size < max(m.Size, headerSize):
		return m, badMessage("it is truncated: it has %d of %d bytes", size, max(m.Size, headerSize))
	case size > m.Size:
		return m, badMessage("it has %d bytes, but claims %d", size, m.Size)
	case m.Kind == 0 || int(m.Kind) >= len(kinds):
		return m, badMessage("its kind, %d, is unknown", uint16(m.Kind))
	case descriptors != kinds[m.Kind].descriptors:
		return m, badMessage("it is %v with %d file descriptors, not %d", m.Kind, descriptors, kinds[m.Kind].descriptors)
	}
	m.tail = append([]byte{}, tail...)
	return m, m.checkFields()
}

func (m *message) checkFields() error {
	if (m.ID == 0) != (m.Kind == kindBytes || m.Kind == kindGoodbye) {
		return badMessage("it is %v with the ID %d", m.Kind, m.ID)
	}
	if (m.Kind == kindMappedBuffer || m.Kind == kindPhysical) && (m.Extent == 0 || m.Extent > math.MaxInt) {
		return badMessage("it claims an allocation of %d bytes", m.Extent)
	}
	if m.Kind > kindMappedBuffer {
		return nil
	}
	if m.ElementSize == 0 || len(m.tail) == 0 {
		return badMessage("it is a buffer with no element type")
	}
	if m.Kind == kindMappedBuffer {
		return m.fits(m.Extent)
	}
	return m.fits(math.MaxInt)
}

// fits refuses a view that reaches past an allocation of that many bytes.
func (m *message) fits(allocation uint64) error {
	if high, size := bits.Mul64(m.Count, m.ElementSize); high == 0 && m.Offset <= allocation && size <= allocation-m.Offset {
		return nil
	}
	holds := fmt.Sprintf("the allocation holds %d", allocation)
	if allocation == math.MaxInt {
		holds = "no allocation holds that many"
	}
	return badMessage("it claims %d elements of %d bytes at offset %d, but %s", m.Count, m.ElementSize, m.Offset, holds)
}
