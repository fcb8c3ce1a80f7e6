package cudagen_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/internal/testing/doclinks"
)

// readAll returns the project's own files with an extension, by path.
func readAll(t *testing.T, extension string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata" || path == "dist"):
			return fs.SkipDir
		case filepath.Ext(path) != extension:
			return nil
		}
		text, err := os.ReadFile(path)
		files[path] = string(text)
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("%d %s files: %v", len(files), extension, err)
	}
	return files
}

func words(code string) string { return " " + strings.Join(strings.Fields(code), " ") + " " }

// Go code in the docs is an excerpt of a source file, and so is compiled.
func TestCodeInTheDocs(t *testing.T) {
	var sources []string
	for _, text := range readAll(t, ".go") {
		sources = append(sources, words(text))
	}
	blocks := 0
	for path, text := range readAll(t, ".md") {
		for _, block := range regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```").FindAllStringSubmatch(text, -1) {
			excerpt := words(block[1])
			if blocks++; !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, excerpt) }) {
				t.Errorf("%s: no Go file has this code:\n%s", path, block[1])
			}
		}
	}
	if blocks == 0 {
		t.Error("found no code")
	}
}

func TestLinksInTheDocs(t *testing.T) {
	pages := readAll(t, ".md")
	for path := range pages {
		dead, err := doclinks.Dead(os.DirFS("."), filepath.ToSlash(path))
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range dead {
			t.Error(link)
		}
		if filepath.Dir(path) == "docs" && !strings.Contains(pages["README.md"], "("+filepath.ToSlash(path)+")") {
			t.Errorf("the README does not list %s", path)
		}
	}
	for path, text := range readAll(t, ".go") {
		folder, _ := filepath.Rel("examples", filepath.Dir(path))
		if filepath.Base(folder) == folder && strings.Contains(text, "\npackage main\n") &&
			!strings.Contains(pages[filepath.Join("examples", "README.md")], "("+folder+")") {
			t.Errorf("the index of the examples lacks %s", folder)
		}
	}
}
