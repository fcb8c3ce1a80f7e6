package cparse_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cudagen/cudagen/internal/testing/testenv"
)

func TestConstVariables(t *testing.T) {
	for text, want := range map[string]string{
		"static const uint32_t A = 0x80000000;":                                     "const A 2147483648",
		"static const uint64_t A = (0x8000000000000000);":                           "const A 9223372036854775808",
		"static const int32_t A = 0x80000000;":                                      "const A -2147483648",
		"static const unsigned char A = -1;":                                        "const A 255",
		"static const size_t A = -1;":                                               "const A 18446744073709551615",
		"static const int64_t A = INT64_MIN;":                                       "const A -9223372036854775808",
		"static const _Bool A = 2;":                                                 "const A 1",
		"static const int A = -2.9;":                                                "const A -2",
		"static const float A = 0.1;":                                               "const A 1.0000000149011612e-01",
		"static const double A = -3;":                                               "const A -3e+00",
		"static const char *const A = \"text\";":                                    `const A "text"`,
		"static const char A[] = \"text\";":                                         `const A "text"`,
		"const int A = 1;":                                                          "const A 1",
		"typedef const int T; static T A = 1;":                                      "const A 1 T",
		"typedef uint64_t Flags; static const Flags A = 1ULL << 40;":                "const A 1099511627776 Flags",
		"typedef enum { X = 4 } E; static const E A = X;":                           "const A 4 E",
		"static const int B = -2, A = B * 3;":                                       "const A -6",
		"static const float B = 0.5; static const double A = B * 3;":                "const A 1.5e+00",
		"struct s { int n[3]; }; static const int B = 1, A = B + sizeof(struct s);": "const A 13",
		"static const uint8_t B = 255;\n#define A (B + 1)":                          "const A 256",
		"static const int B = 2;\n#define C B + 1\n#define A (C * 3)":               "const A 5",
		"static int A = 1;":                                                         "unbound A a variable",
		"static const volatile int A = 1;":                                          "unbound A a variable",
		"static const char *A = \"text\";":                                          "unbound A a variable",
		"static const int A[] = {1, 2};":                                            "unbound A a variable",
		"extern const int A;":                                                       "unbound A a variable",
		"static int B = 1;\n#define A (B + 1)\nstatic const int C = 1;":             "unbound A a macro that is not a constant",
	} {
		lib, err := parse(t, "#include <stdint.h>\nvoid f(void);\n"+text, "")
		if err != "" {
			t.Errorf("%s: %s", text, err)
		} else if _, got, _ := strings.Cut(summary(lib)[0], " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestChainsOfMacros(t *testing.T) {
	testenv.Slow(t)
	const around = `#include <stddef.h>
typedef unsigned Id;
typedef struct { char a; double b; } Pair;
enum { STEP = 2 };
#define NEXT(x) ((x) + 1)
#define M0 7
%s#define OFFSET offsetof(Pair, b)
#define PLAIN 42
`
	for _, tt := range []struct {
		link   string
		length int
		want   string
	}{
		{"M%d", 5000, "const M5000 7"},
		{"(M%d + 1)", 200, "const M200 207"},
		{"(M%d + 1)", 5000, "const M5000 5007"},
		{"NEXT(M%d)", 200, "const M200 207"},
		{"((Id)(M%d - STEP))", 200, "const M200 4294966903 Id"},
		{"(M%d + sizeof(Pair) + OFFSET)", 200, "const M200 4807"},
		{"(M%d - 0.5)", 200, "const M200 -9.3e+01"},
		{"(M%d + M%[1]d)", 40, "const M40 0"},
		{"2 * M%d + 1", 20, "const M20 7340052"},
		{"M%d + 1", 200, "const M200 207"},
		{"M%d + M%[1]d", 40, "unbound M40 a macro that expands to more than the limit of 1000 tokens"},
	} {
		t.Run(fmt.Sprint(tt.link, " ", tt.length), func(t *testing.T) {
			var chain strings.Builder
			for i := range tt.length {
				fmt.Fprintf(&chain, "#define M%d %s\n", i+1, fmt.Sprintf(tt.link, i))
			}
			lib, err := parse(t, fmt.Sprintf(around, &chain), "")
			if err != "" {
				t.Fatal(err)
			}
			var got []string
			for i, line := range summary(lib) {
				if slices.Contains([]string{fmt.Sprint("M", tt.length), "OFFSET", "PLAIN"}, lib.Decls[i].Name) {
					_, line, _ = strings.Cut(line, " ")
					got = append(got, line)
				}
			}
			if diff := cmp.Diff([]string{tt.want, "const OFFSET 8", "const PLAIN 42"}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
