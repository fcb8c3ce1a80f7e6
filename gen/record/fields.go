package record

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cudagen/cudagen/gen/model"
)

// fields reads the words of one line, in their fixed order. What it cannot read is left for end to report.
type fields struct{ rest string }

func (f *fields) word() string {
	if quoted, err := strconv.QuotedPrefix(f.rest); err == nil && quoted[0] == '"' {
		f.rest = strings.TrimPrefix(f.rest[len(quoted):], " ")
		word, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		return word
	}
	word, rest, _ := strings.Cut(f.rest, " ")
	f.rest = rest
	return word
}

func (f *fields) text(key string) string {
	rest, ok := strings.CutPrefix(f.rest, key+"=")
	if !ok {
		return ""
	}
	f.rest = rest
	return f.word()
}

func (f *fields) number(key string) int64 {
	before := f.rest
	n, err := strconv.ParseInt(f.text(key), 10, 64)
	if err != nil {
		f.rest = before
	}
	return n
}

func (f *fields) flag(key string) bool {
	word, rest, _ := strings.Cut(f.rest, " ")
	if word == key {
		f.rest = rest
	}
	return word == key
}

func (f *fields) end() (*model.Type, error) {
	if text, ok := strings.CutPrefix(f.rest, ": "); ok {
		return model.ParseType(text)
	}
	if f.rest != "" {
		return nil, fmt.Errorf("unexpected %.40q", f.rest)
	}
	return nil, nil
}
