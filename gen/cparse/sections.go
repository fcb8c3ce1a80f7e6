package cparse

import (
	"bytes"
	"regexp"
	"sort"
)

// A boundary is a line from which declarations belong to a documentation group.
type boundary struct {
	line  int
	group string
}

type sections []boundary

var groupCommand = regexp.MustCompile(`^[\\@](?:(defgroup|addtogroup|ingroup)[ \t]+(\w+)|([{}]))`)

// findSections follows Doxygen's grouping commands. It keeps the groups' identifiers, never their titles.
func findSections(text []byte) sections {
	var (
		found   sections
		open    []string
		current string
		line    = 1
		defined = -1 // where the last defgroup stood: an ingroup in its comment names its parent
	)
	for i, c := range text {
		if c == '\n' {
			line++
		}
		if c != '\\' && c != '@' || i+1 == len(text) || bytes.IndexByte([]byte("dai{}"), text[i+1]) < 0 {
			continue
		}
		m := groupCommand.FindSubmatch(text[i:min(i+200, len(text))])
		switch {
		case m == nil:
			continue
		case string(m[3]) == "{":
			open = append(open, current)
		case string(m[3]) == "}":
			open, current = open[:max(len(open)-1, 0)], ""
			if len(open) > 0 {
				current = open[len(open)-1]
			}
		case string(m[1]) != "ingroup":
			current, defined = string(m[2]), i
		case defined < 0 || bytes.Contains(text[defined:i], []byte("*/")):
			current, defined = string(m[2]), -1
		}
		found = append(found, boundary{line, current})
	}
	return found
}

func (s sections) at(line int) string {
	i := sort.Search(len(s), func(i int) bool { return s[i].line > line })
	if i == 0 {
		return ""
	}
	return s[i-1].group
}
