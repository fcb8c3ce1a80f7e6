package cparse

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/gen/model"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func includes(headers ...string) string {
	return "#include <" + strings.Join(headers, ">\n#include <") + ">\n"
}

func allStdHeaders() []string {
	return slices.Concat(slices.Sorted(maps.Keys(stdHeaders)), slices.Sorted(maps.Keys(stdMacros)))
}

func TestEachStandInParsesAlone(t *testing.T) {
	for _, header := range allStdHeaders() {
		if _, err := Parse(Input{Headers: []string{writeFile(t, "a.h", includes(header)+"void f(void);")}}); err != nil {
			t.Errorf("%s: %v", header, err)
		}
	}
}

// A claim is what a binding would take for true of one type or constant of the stand-ins, as C expressions.
type claim struct {
	name      string
	facts     []string
	linuxOnly bool
}

// claims binds a header that uses every type and constant of the stand-ins.
func claims(t *testing.T) (list []claim) {
	t.Helper()
	text := includes(allStdHeaders()...)
	ast, err := translate(Input{Headers: []string{writeFile(t, "a.h", text)}}, &headerFS{text: map[string][]byte{}})
	if err != nil {
		t.Fatal(err)
	}
	c := newConverter(ast, &headerFS{}, func(string) bool { return false })
	c.index()
	spelt := map[string]string{}
	for _, it := range c.items {
		var name string
		switch {
		case it.declarator == nil:
			tag := tagOf(it.spelling.tagged)
			name = fmt.Sprint(kindOf(it.spelling.tagged), " ", tag.SrcStr())
		case it.declarator.IsTypename():
			name = it.declarator.Name()
		}
		if name != "" && !regexp.MustCompile(`^__(pre|cud|bui)`).MatchString(name) {
			alias := "the_" + strings.ReplaceAll(name, " ", "_")
			spelt[alias] = name
			text += fmt.Sprintf("typedef %s %s;\n", name, alias)
		}
	}
	for name, m := range ast.Macros {
		if strings.HasPrefix(m.Position().Filename, stdDir) && !m.IsFnLike && name != "NULL" {
			spelt["THE_"+name] = name
			text += fmt.Sprintf("#define THE_%s %[1]s\n", name)
		}
	}
	lib, err := Parse(Input{Headers: []string{writeFile(t, "a.h", text)}})
	if err != nil {
		t.Fatal(err)
	}
	decls := map[string]model.Decl{}
	for _, d := range lib.Decls {
		decls[d.Name] = d
	}
	for _, d := range lib.Decls {
		c := claim{name: spelt[d.Name]}
		switch {
		case c.name == "":
		case d.Kind == model.KindConst:
			c.facts, c.linuxOnly = []string{c.name + " == " + d.Value}, true
		case d.Kind == model.KindTypedef:
			c.describe(decls, "(*("+c.name+" *)0)", d.Type)
		}
		if len(c.facts) > 0 {
			list = append(list, c)
		}
	}
	return list
}

var digits = regexp.MustCompile(`\d+`)

// describe adds the facts of value, which has the type t.
func (c *claim) describe(decls map[string]model.Decl, value string, t *model.Type) {
	add := func(format string, args ...any) { c.facts = append(c.facts, fmt.Sprintf(format, args...)) }
	switch number := model.Primitives[t.Name]; {
	case t.Form == model.Pointer:
		add("sizeof %s == 8", value)
	case t.Form == model.Array && t.Elem.Form != model.Opaque:
		add("sizeof %s / sizeof %[1]s[0] == %d", value, t.Len)
		c.describe(decls, value+"[0]", t.Elem)
	case t.Form == model.Named:
		d := decls[t.Name]
		add("sizeof %s == %d", value, d.Size)
		add("%d %% _Alignof(__typeof__(%s)) == 0", d.Align, value)
		for _, m := range d.Members {
			if m.Name != "ss_padding" && m.Name != "ss_align" { // each C library names its padding in its own way
				add("__builtin_offsetof(__typeof__(%s), %s) == %d", value, m.Name, m.Offset)
				c.describe(decls, value+"."+m.Name, m.Type)
			}
		}
	case t.Form == model.Primitive && number != "":
		bits := map[string]string{"bool": "8", "byte": "8", "uintptr": "64"}[number] + digits.FindString(number)
		add("sizeof %s * 8 == %s", value, bits)
		if !t.Is("char") && !t.Is("wchar_t") { // their sign differs between amd64 and arm64, and their bits do not
			add("/* sign */ ((__typeof__(%s + 0))(__typeof__(%[1]s))-1 < 0) == %v", value, strings.HasPrefix(number, "int"))
		}
		c.linuxOnly = c.linuxOnly || strings.Contains(t.Name, "long") || strings.HasPrefix(t.Name, "linux-") || t.Is("wchar_t")
	}
}

// useCompiler skips a test that wants a cross compiler which is absent; scripts/platforms.sh names the packages.
func useCompiler(t *testing.T, gcc string) {
	t.Helper()
	testenv.SkipIfEmulated(t)
	_, err := exec.LookPath(gcc)
	if runtime.GOOS != "linux" || err != nil && gcc != "gcc" {
		t.Skipf("needs Linux and %s", gcc)
	}
}

func TestStandInsAgreeWithGCC(t *testing.T) {
	list := claims(t)
	if len(list) < 200 {
		t.Fatalf("only %d claims", len(list))
	}
	source := "#define _GNU_SOURCE\n" + includes(allStdHeaders()...)
	for _, c := range list {
		for _, fact := range c.facts {
			source += fmt.Sprintf("_Static_assert(%s, %q);\n", fact, fact)
		}
	}
	for _, gcc := range []string{"gcc", "aarch64-linux-gnu-gcc"} {
		t.Run(gcc, func(t *testing.T) {
			useCompiler(t, gcc)
			testenv.Run(t, "", nil, gcc, "-fsyntax-only", "-w", writeFile(t, "a.c", source))
		})
	}
}

// A type that Windows has too must have the same layout there, or be one whose calls are refused there.
func TestStandInsAgreeWithWindowsOrAreLinuxOnly(t *testing.T) {
	testenv.Slow(t)
	const gcc = "x86_64-w64-mingw32-gcc"
	useCompiler(t, gcc)
	prelude := includes("winsock2.h", "ws2tcpip.h", "stdatomic.h", "stdbool.h", "stdint.h", "stdio.h", "signal.h", "time.h",
		"wchar.h", "sys/types.h", "unistd.h", "pthread.h")
	known := map[string]bool{}
	expanded := testenv.Run(t, "", nil, gcc, "-E", "-P", writeFile(t, "a.c", prelude))
	for _, m := range regexp.MustCompile(`((?:struct |union )?\w+)\s*[;,{]`).FindAllStringSubmatch(expanded, -1) {
		known[m[1]] = true
	}
	source, checked := prelude, 0
	for _, c := range claims(t) {
		if c.linuxOnly || !known[c.name] {
			continue
		}
		checked++
		for _, fact := range c.facts {
			if !strings.HasPrefix(fact, "/* sign */") {
				source += fmt.Sprintf("_Static_assert(%s, %q);\n", fact, fact)
			}
		}
	}
	if checked < 40 {
		t.Errorf("only %d types were checked", checked)
	}
	testenv.Run(t, "", nil, gcc, "-fsyntax-only", "-w", writeFile(t, "a.c", source))
}
