package kernels

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// nvcc hands its arguments to a shell, and splits some at commas. So none of the user's names or values is one:
// the source is included from a file of ours, and folders and macros reach the preprocessor in a file of options.

const stagedName = "cudagen.cu"

// plainTempDir passes over a temporary folder whose name nvcc would split, or its shell expand.
func plainTempDir() string {
	if runtime.GOOS != "windows" && strings.ContainsAny(os.TempDir(), ",$`\"\\") {
		return "/tmp"
	}
	return os.TempDir()
}

// stage returns the files that stand for a source.
func (t *nvccTools) stage(s source, probe string) (map[string][]byte, error) {
	files, path := map[string][]byte{}, s.file
	if !filepath.IsAbs(path) {
		path = t.workDir + path // not cleaned, so that __FILE__ is as the user spelt it
	}
	if strings.ContainsAny(path, "\"\r\n") {
		return nil, fmt.Errorf("%q has a quote or a line break, so nvcc cannot include it", path)
	}
	text := `#include "` + path + `"`
	if s.wide {
		text = "#line 1 \"" + strings.ReplaceAll(path, `\`, `\\`) + "\"\n" + s.text
	}
	text += "\n#line 1 \"<cudagen>\"" + s.anchor()
	for i, expression := range s.instances {
		text += fmt.Sprintf("const volatile void *__cg_use%d() { return (const volatile void *)(%s\n); }\n", i, expression)
	}
	files[stagedName] = []byte(text + probe)
	return files, nil
}

func (t *nvccTools) writeHostOptions(in *inputs, includeDirs []string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	t.workDir = strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
	// Thrust and CUB name a namespace after this list, so it must be as in one compile for all the architectures.
	var numbers []int
	for _, arch := range t.archs {
		numbers = append(numbers, 10*archNumber(arch))
	}
	slices.Sort(numbers)
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(slices.Compact(numbers)), "[]"), " ", ",")
	options := []string{"-U__CUDA_ARCH_LIST__", "-D__CUDA_ARCH_LIST__=" + list}
	if runtime.GOOS != "windows" {
		options = append(options, "-fmacro-prefix-map="+t.workDir+"=")
	}
	for _, s := range in.sources {
		if s.wide { // its copy is not beside its headers
			options = append(options, "-I"+filepath.Dir(s.file))
		}
	}
	for _, dir := range includeDirs {
		options = append(options, "-I"+dir)
	}
	for _, name := range slices.Sorted(maps.Keys(in.defines)) {
		options = append(options, "-D"+name+"="+in.defines[name])
	}
	var text string
	for _, option := range options {
		text += quoteOption(option) + "\n"
	}
	t.hostOptions = filepath.Join(t.scratch, "options")
	return os.WriteFile(t.hostOptions, []byte(text), 0o600)
}

// beforeQuote matches the only backslashes that Microsoft's compiler takes for escapes.
var beforeQuote = regexp.MustCompile(`(\\*)("|$)`)

func quoteOption(option string) string {
	if runtime.GOOS == "windows" {
		option = beforeQuote.ReplaceAllString(option, "$1$1$2")
	} else {
		option = strings.ReplaceAll(option, `\`, `\\`)
	}
	return `"` + strings.ReplaceAll(option, `"`, `\"`) + `"`
}

var stagedInclusion = regexp.MustCompile(`(?m)^In file included from .*cudagen\.cu:1:\n|,\n +from .*cudagen\.cu:1(:)$|^.* detected in the compilation of .*\n?`)

// tidy makes a log speak of the user's files as the user does.
func (t *nvccTools) tidy(log string) string {
	if strings.HasPrefix(log, "#$") || len(t.workDir) < 2 {
		return log
	}
	log = stagedInclusion.ReplaceAllString(log, "$1")
	return regexp.MustCompile(`(?m)(^|[ "])`+regexp.QuoteMeta(t.workDir)).ReplaceAllString(log, "$1")
}
