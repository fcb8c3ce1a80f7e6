package diff

import (
	"fmt"
	"strings"
)

// Report is the comparison of two toolkits for one package.
type Report struct {
	Package   string   `json:"package"`
	Old       string   `json:"old"`
	New       string   `json:"new"`
	Absent    string   `json:"absent,omitempty"` // Old or New, if that one lacks the library
	Changes   []Entry  `json:"changes"`
	Unwrapped []string `json:"unwrapped,omitempty"` // the new handles that the overlay gives no wrapper
}

// String is the report as text: a heading for each kind of change, and a line for each declaration.
func (r Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s -> %s", r.Package, r.Old, r.New)
	if r.Absent != "" {
		b.WriteString(": " + r.Absent + " lacks the library")
	} else if len(r.Changes) == 0 {
		b.WriteString(": no change")
	}
	b.WriteByte('\n')
	for _, change := range order {
		var lines []string
		for _, e := range r.Changes {
			if e.Change == change {
				lines = append(lines, e.String())
			}
		}
		heading := string(change)
		if change == Layout {
			heading = "laid out differently"
		}
		section(&b, heading, lines)
	}
	section(&b, "new handles with no wrapper", r.Unwrapped)
	return b.String()
}

func section(b *strings.Builder, heading string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(b, "  %s (%d)\n    %s\n", heading, len(lines), strings.Join(lines, "\n    "))
	}
}

// String is the entry's line in a report.
func (e Entry) String() string {
	text := e.Kind + " " + e.Name
	switch {
	case e.From != "":
		text += ": " + e.From + " -> " + e.To
	case e.To != "":
		text += " = " + e.To
	}
	if e.Go != "" {
		text += " (" + e.Go + ")"
	}
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text
}
