package image

import "errors"

var errLZ4 = errors.New("its compressed code is damaged")

// unpackLZ4 decodes one LZ4 block, which must give size bytes. A block is a row of sequences: a token with two
// lengths, literal bytes, and then, in all but the last, the distance back to bytes that are repeated.
func unpackLZ4(block []byte, size uint64) ([]byte, error) {
	const longest, shortestMatch = 255, 4 // no byte of a block stands for more than longest
	if size > longest*uint64(len(block)) {
		return nil, errLZ4
	}
	out := make([]byte, 0, size)
	for len(block) > 0 {
		token := block[0]
		var n int
		n, block = lz4Length(token>>4, block[1:])
		if n > len(block) || n > cap(out)-len(out) {
			return nil, errLZ4
		}
		out, block = append(out, block[:n]...), block[n:]
		if len(block) < 2 {
			break
		}
		distance := int(block[0]) | int(block[1])<<8
		n, block = lz4Length(token&15, block[2:])
		n += shortestMatch
		if distance == 0 || distance > len(out) || n > cap(out)-len(out) {
			return nil, errLZ4
		}
		for range n { // byte by byte, for the repeat may overlap itself
			out = append(out, out[len(out)-distance])
		}
	}
	if len(block) > 0 || uint64(len(out)) != size {
		return nil, errLZ4
	}
	return out, nil
}

// lz4Length adds to a token's length the bytes that continue it.
func lz4Length(nibble byte, block []byte) (n int, rest []byte) {
	n = int(nibble)
	for more := nibble == 15; more && len(block) > 0; block = block[1:] {
		n += int(block[0])
		more = block[0] == 255
	}
	return n, block
}
