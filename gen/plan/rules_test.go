package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cudagen/cudagen/gen/model"
	"github.com/cudagen/cudagen/gen/overlay"
	"github.com/cudagen/cudagen/gen/record"
	"github.com/cudagen/cudagen/internal/testing/manyrules"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

func TestRulesCostNoMoreThanTheirNumber(t *testing.T) {
	testenv.Slow(t)
	signature, err := model.ParseType("fn(data *float, count int32_t) int32_t")
	if err != nil {
		t.Fatal(err)
	}
	lib, rec := &model.Library{}, &record.Record{}
	for i := range manyrules.Functions {
		lib.Decls = append(lib.Decls, model.Decl{Kind: model.KindFunc, Name: manyrules.Name(i), Type: signature})
	}
	lib.Sort()
	rec.Add(model.Version{}, lib)
	for _, kind := range manyrules.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			o, err := overlay.Parse("big.yaml", []byte(kind.Overlay()))
			if err != nil {
				t.Fatal(err)
			}
			p, err := Build(o, rec)
			if err != nil {
				t.Fatal(err)
			}
			// Every rule against every function would be 15,000,000.
			if p.compared < manyrules.Rules || p.compared > 50_000 {
				t.Errorf("entries were held against names %d times", p.compared)
			}
			want := 0
			if kind.IsMisspelt {
				want = manyrules.Rules
			}
			if len(p.Stale) != want {
				t.Fatalf("%d entries match nothing, want %d", len(p.Stale), want)
			}
			for i, e := range p.Stale {
				if !e.Unmatched || !strings.Contains(e.Message, `did you mean "`+manyrules.Name(i)) {
					t.Fatalf("entry %d: %v", i, e)
				}
			}
		})
	}
}

func TestTheIndexLosesNoMatch(t *testing.T) {
	atom := rapid.SampledFrom([]string{
		"a", "b", "ab", "Ba", "_", `\.`, ".", "[ab]", "[^a]", `\w`, `\b`, "^", "$", "(?i:Ab)", "(?i:\u212a)", "()",
	})
	var expression *rapid.Generator[string]
	expression = rapid.Deferred(func() *rapid.Generator[string] {
		return rapid.OneOf(atom, atom, rapid.Custom(func(t *rapid.T) string {
			shapes := []string{"%s%s", "%s%s", "(%s|%s)", "(%s)?%s", "%s(%s)*", "(%s)+%s", "(%s){0,2}%s"}
			shape := rapid.SampledFrom(shapes).Draw(t, "shape")
			return fmt.Sprintf(shape, expression.Draw(t, "left"), expression.Draw(t, "right"))
		}))
	})
	rapid.Check(t, func(t *rapid.T) {
		var patterns []overlay.Pattern
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(expression, 1, 4), 10, 20).Draw(t, "patterns") {
			patterns = append(patterns, overlay.Pattern{Regexp: regexp.MustCompile(strings.Join(parts, ""))})
		}
		index := newPatternIndex(patterns)
		for _, name := range rapid.SliceOfN(rapid.StringMatching(`[abABkK_.]{0,8}`), 20, 30).Draw(t, "names") {
			candidates := index.candidates(name)
			for i, p := range patterns {
				if p.MatchString(name) && !slices.Contains(candidates, i) {
					t.Fatalf("%s matches %q, but is no candidate", p, name)
				}
			}
		}
	})
}
