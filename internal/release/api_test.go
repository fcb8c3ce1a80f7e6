package release

import (
	"errors"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/internal/testing/typecheck"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func incompatible(t *testing.T, before, after Listings) []string {
	t.Helper()
	breaks, err := findBreaks(before, after)
	must(t, err)
	return breaks
}

func TestAPI(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the listings are Linux's")
	}
	// The test cache knows only the files that this process looks at.
	for _, layer := range []string{"bindings", "wrappers"} {
		must(t, filepath.WalkDir(filepath.Join(testenv.Root(), layer), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	promised, err := readListings(testenv.Root())
	must(t, err)
	now, err := ListPublic()
	must(t, err)
	switch breaks := incompatible(t, promised, now); {
	case len(breaks) > 0:
		t.Errorf("these changes break programs that build today:\n%s", strings.Join(breaks, "\n"))
	case !maps.Equal(promised, now):
		t.Errorf("the API has changed, and compatibly. To promise that too, run make generate\n%.2000s",
			cmp.Diff(promised, now))
	}
}

func TestPromiseWritesABreakOnlyIfItIsAccepted(t *testing.T) {
	t.Parallel()
	const p, q = module + "p", module + "more/q"
	old := Listings{p: "package p\nfunc F()\n"}
	for _, c := range []struct {
		name            string
		now             Listings
		accept, written bool
		breaks          []string
	}{
		{"a new name", Listings{p: old[p] + "func G()\n"}, false, true, nil},
		{"a new package", Listings{p: old[p], q: "package q\n"}, false, true, nil},
		{"a break", Listings{p: "package p\nfunc G()\n"}, false, false, []string{"./p.F: removed"}},
		{"an accepted break", Listings{q: "package q\n"}, true, true, []string{"package " + p + ": removed"}},
	} {
		root := t.TempDir()
		must(t, os.Mkdir(filepath.Join(root, "api"), 0o777))
		must(t, os.WriteFile(filepath.Join(root, "api", "p.txt"), []byte(old[p]), 0o666))
		breaks, err := Promise(root, c.now, c.accept)
		must(t, err)
		got, err := readListings(root)
		must(t, err)
		want := old
		if c.written {
			want = c.now
		}
		if d := cmp.Diff(want, got) + cmp.Diff(c.breaks, breaks); d != "" {
			t.Errorf("%s:\n%s", c.name, d)
		}
	}
}

const sample = `package p

import "io"

type Arg interface{ seal() }
type number interface{ ~int | ~float32 }
type scaffold struct{ Shown int; hidden int }
func (*scaffold) Close() error
type Buffer[T number] struct{ scaffold; unseen unseen }
func (b *Buffer[E]) At(i int) E
func (*Buffer[_]) seal()
type unseen struct{}
type Plain struct{ A int; b int }
func (Plain) Write(w io.Writer)
func (Plain) seal()
const Half, Count = 0.5, uint8(3)
var Default Plain
func New[T number](n int) *Buffer[T]
`

// Each edit is made to the source, so the listing must carry it to apidiff.
func TestListingsShowBreaksAndHideInsides(t *testing.T) {
	t.Parallel()
	files := token.NewFileSet()
	others := typecheck.Importer(files)
	listSource := func(source string) map[string]string {
		pkg, err := (&listingImporter{map[string]string{module + "p": source}, files, others, map[string]*types.Package{}}).Import(module + "p")
		must(t, err)
		return list([]*types.Package{pkg})
	}
	before := listSource(sample)
	for _, c := range []struct{ old, edited, want string }{
		{"Close() error", "Stop() error", "Close: removed"},
		{"Shown int", "Shown uint", "Shown: changed from int to uint"},
		{"At(i int) E", "At(i int64) E", "At: changed"},
		{"func (Plain) Write", "func (*Plain) Write", "Plain.Write: removed"},
		{"func (Plain) seal()", "", "Plain: no longer implements ./p.Arg"},
		{"b int", "b []int", "Plain: old is comparable, new is not"},
		{"0.5", "0.25", "Half: value changed from 0.5 to 0.25"},
		{"uint8(3)", "uint16(3)", "Count: changed from uint8 to uint16"},
		{"var Default Plain", "", "Default: removed"},
		{"func New[T number](n int)", "func New[T number](n, m int)", "New: changed"},
		{"var Default", "var Added, Default", ""},
	} {
		breaks := strings.Join(incompatible(t, before, listSource(strings.Replace(sample, c.old, c.edited, 1))), "\n")
		if !strings.Contains(breaks, c.want) || c.want == "" && breaks != "" {
			t.Errorf("%q to %q breaks %q, want %q", c.old, c.edited, breaks, c.want)
		}
	}
	if d := cmp.Diff(before, listSource(strings.NewReplacer("scaffold", "base", "hidden", "secret", "unseen", "other").Replace(sample))); d != "" {
		t.Errorf("renaming the insides changes the listing:\n%s", d)
	}
	if breaks := incompatible(t, before, nil); len(breaks) != 1 {
		t.Errorf("removing the package breaks %q", breaks)
	}
}
