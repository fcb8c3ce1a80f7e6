package image

import (
	"encoding/binary"
	"iter"
)

// An attribute is a record of NVIDIA's own sections: a form, a tag and two bytes, which are its value or the
// length of the data that follows.
type attribute struct {
	tag   byte
	value uint16
	data  []byte
}

const (
	tagMaxThreads      = 0x05
	tagRequiredThreads = 0x10
	tagParam           = 0x17
	tagLargeParam      = 0x45 // for each parameter of a kernel whose parameters take over 4 KiB
)

func attributes(section []byte) iter.Seq[attribute] {
	const formSized = 4
	return func(yield func(attribute) bool) {
		for rest := section; len(rest) >= 4; {
			form := rest[0]
			a := attribute{tag: rest[1], value: binary.LittleEndian.Uint16(rest[2:])}
			rest = rest[4:]
			if form == formSized {
				n := min(int(a.value), len(rest))
				a.data, rest = rest[:n], rest[n:]
			}
			if !yield(a) {
				return
			}
		}
	}
}

// cubinKernel reads a kernel's .nv.info section.
func cubinKernel(info []byte) *Kernel {
	k := new(Kernel)
	byPosition := map[int]Param{}
	for a := range attributes(info) {
		if len(a.data) < 12 {
			continue
		}
		half := func(at int) int { return int(binary.LittleEndian.Uint16(a.data[at:])) }
		word := func(at int) int { return int(binary.LittleEndian.Uint32(a.data[at:])) }
		switch {
		case a.tag == tagParam:
			byPosition[half(4)] = Param{Offset: half(6), Size: half(10) >> 2}
		case a.tag == tagLargeParam:
			byPosition[half(4)] = Param{Offset: half(6), Size: half(8)}
		case a.tag == tagRequiredThreads, a.tag == tagMaxThreads && k.Block[0] == 0:
			k.Block = [3]int{word(0), word(4), word(8)}
		}
	}
	end := 0
	for i := range len(byPosition) {
		p := byPosition[i]
		if p.Size == 0 || p.Offset < end || p.Offset+p.Size > MaxParamBytes {
			return &Kernel{Damaged: true}
		}
		end = p.Offset + p.Size
		k.Params = append(k.Params, p)
	}
	return k
}
