package ipc

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"os"
	"reflect"
	"testing"

	"github.com/cudagen/cudagen/wrappers/mem"
)

func counting(first byte) (b [64]byte) {
	for i := range b {
		b[i] = first + byte(i)
	}
	return b
}

var device, handle = [16]byte([]byte("0123456789abcdef")), counting(0x80)

// What the files of testdata/v1 hold. They are frozen: every later version must read them, so never write them again.
var samples = map[string]message{
	"buffer":        {header{Kind: kindBuffer, ID: 1, Device: device, Offset: 4096, Count: 1024, ElementSize: 4, Handle: handle}, []byte("float32")},
	"pool-buffer":   {header{Kind: kindPoolBuffer, ID: 2, Device: device, Pool: 5, Offset: 16, Count: 3, ElementSize: 16, Handle: handle}, []byte("{int8@0,[2]float32@8}")},
	"mapped-buffer": {header{Kind: kindMappedBuffer, ID: 3, Device: device, Extent: 2 << 20, Offset: 8, Count: 7, ElementSize: 2}, []byte("bfloat16")},
	"event":         {header{Kind: kindEvent, ID: 4, Device: device, Handle: handle}, nil},
	"pool":          {header{Kind: kindPool, ID: 5, Device: device}, nil},
	"physical":      {header{Kind: kindPhysical, ID: 6, Device: device, Extent: 4 << 20}, nil},
	"bytes":         {header{Kind: kindBytes}, []byte("hello")},
	"release":       {header{Kind: kindRelease, ID: 1}, nil},
	"refusal":       {header{Kind: kindRelease, ID: 2}, []byte("no room")},
	"goodbye":       {header{Kind: kindGoodbye}, nil},
}

func readSample(t testing.TB, name string) []byte {
	packet, err := os.ReadFile("testdata/v1/" + name + ".bin")
	if err != nil {
		t.Fatal(err)
	}
	return packet
}

func TestFrozenSamples(t *testing.T) {
	seen := map[kind]bool{}
	for name, want := range samples {
		packet := readSample(t, name)
		want.Magic, want.Version, want.Size, want.Process = [4]byte{'G', 'I', 'P', 'C'}, 1, uint64(len(packet)), 0x1122334455667788
		got, err := decode(packet, kinds[want.Kind].descriptors)
		if err != nil || got.header != want.header || !bytes.Equal(got.tail, want.tail) {
			t.Errorf("%s reads as %+v, %v", name, got, err)
		}
		if !bytes.Equal(want.encode(), packet) {
			t.Errorf("%s is now written as %x", name, want.encode())
		}
		for n := range packet {
			if _, err := decode(packet[:n], kinds[want.Kind].descriptors); !errors.Is(err, ErrBadMessage) {
				t.Errorf("%d bytes of %s: %v", n, name, err)
			}
		}
		seen[want.Kind] = true
	}
	if len(seen) != len(kinds)-1 {
		t.Errorf("only %d of %d kinds have a sample", len(seen), len(kinds)-1)
	}
}

func FuzzDecode(f *testing.F) {
	for name, m := range samples {
		f.Add(readSample(f, name), uint8(kinds[m.Kind].descriptors))
	}
	f.Fuzz(func(t *testing.T, packet []byte, descriptors uint8) {
		m, err := decode(packet, int(descriptors))
		if err != nil {
			if !errors.Is(err, ErrBadMessage) {
				t.Fatal(err)
			}
			return
		}
		if !bytes.Equal(m.encode(), packet) || descriptors > 1 {
			t.Fatalf("it is read as %+v", m)
		}
		number, limit := func(n uint64) *big.Int { return new(big.Int).SetUint64(n) }, uint64(math.MaxInt)
		if m.Kind == kindMappedBuffer {
			limit = m.Extent
		}
		end := number(m.Count)
		if end.Mul(end, number(m.ElementSize)).Add(end, number(m.Offset)); m.Kind <= kindMappedBuffer && end.Cmp(number(limit)) > 0 {
			t.Fatalf("a view that ends at %v passes", end)
		}
	})
}

func TestElementLayouts(t *testing.T) {
	type celsius float32
	type particle struct {
		Tag int8
		_   [7]byte
		At  [2]celsius
	}
	for want, value := range map[string]any{
		"float32": celsius(0), "uint8": byte(0), "bool": true, "complex64": complex64(0), "int64": 0, "uint64": mem.Ptr[int](0),
		"float16": mem.Float16(0), "bfloat16": mem.BFloat16(0), "{int8@0,[2]float32@8}": particle{},
	} {
		if got := layout(reflect.TypeOf(value)); got != want {
			t.Errorf("%T is %s, want %s", value, got, want)
		}
	}
}
