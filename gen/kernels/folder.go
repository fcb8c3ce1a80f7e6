package kernels

import (
	"fmt"
	gobuild "go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
)

// checkNeighbours refuses a folder whose own files are of another package.
func checkNeighbours(dir, name string) error {
	entries, _ := os.ReadDir(dir) // writing reports a folder that cannot be used
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if built, _ := gobuild.Default.MatchFile(dir, e.Name()); !built || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly)
		if err == nil && file.Name.Name != name && e.Name() != codeFile && e.Name() != imageFile {
			return fmt.Errorf("%s is of the package %s, so its folder cannot take the package %s", path, file.Name.Name, name)
		}
	}
	return nil
}
