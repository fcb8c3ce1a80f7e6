package image

import (
	"bytes"
	"strconv"
)

// A scanner splits PTX into words, directives, strings and single marks.
type scanner struct {
	token []byte // empty at the end
	rest  []byte
}

func newScanner(code []byte) *scanner {
	s := &scanner{rest: PTXText(code)}
	s.next()
	return s
}

func inWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c == '%'
}

// next moves on, and returns the token that it leaves.
func (s *scanner) next() []byte {
	left, text := s.token, skipComments(s.rest)
	n := min(len(text), 1)
	switch {
	case n == 0:
	case text[0] == '"':
		for n < len(text) && text[n] != '"' && text[n] != '\n' {
			if text[n] == '\\' {
				n++
			}
			n++
		}
		n = min(n+1, len(text))
	case text[0] == '.' || inWord(text[0]):
		for n < len(text) && inWord(text[n]) {
			n++
		}
	}
	s.token, s.rest = text[:n], text[n:]
	return left
}

func (s *scanner) ended() bool { return len(s.token) == 0 }

func (s *scanner) is(token string) bool { return string(s.token) == token }

func (s *scanner) atDirective() bool { return bytes.HasPrefix(s.token, []byte(".")) }

// take moves past token, if that is next.
func (s *scanner) take(token string) bool {
	if !s.is(token) {
		return false
	}
	s.next()
	return true
}

// number gives 0 for what is no number, or is too large to be a size.
func (s *scanner) number() int {
	n, err := strconv.ParseUint(string(bytes.TrimSuffix(s.next(), []byte("U"))), 0, 24)
	if err != nil {
		return 0
	}
	return int(n)
}

// skipGroup moves past a pair of brackets with all that is in it, if one is next.
func (s *scanner) skipGroup(opening, closing string) {
	if !s.take(opening) {
		return
	}
	for depth := 1; depth > 0 && !s.ended(); s.next() {
		if s.is(opening) {
			depth++
		} else if s.is(closing) {
			depth--
		}
	}
}
