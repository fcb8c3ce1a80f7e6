package model_test

import (
	"strings"
	"testing"

	"github.com/cudagen/cudagen/gen/model"
)

func TestTypeTextRoundTrips(t *testing.T) {
	for _, text := range []string{
		"int32_t", "unsigned-long", "struct:tag", "Parent.field", "*opaque:CUctx_st", "unsupported:va_list",
		"*const [4][2]char", "fn() void", "fn(...) void", "fn(_ *const char...) int32_t", "fn(n size_t...) void",
		"*fn(f *fn(_ float) double, data *void) *fn() void",
	} {
		if typ, err := model.ParseType(text); err != nil || typ.String() != text {
			t.Errorf("ParseType(%q) = %v, %v", text, typ, err)
		}
	}
}

func TestMalformedTypesAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "*", "[]char", "[-1]char", "[99999999999999999]char", "fn(", "fn(int32_t) void", "fn(a int32_t)", "a b", "a;b", "café",
		"opaque:", "class:x", "a..b", strings.Repeat("*", model.MaxTypeDepth+1) + "char",
	} {
		if typ, err := model.ParseType(text); err == nil {
			t.Errorf("ParseType(%q) = %v, want an error", text, typ)
		}
	}
}

func TestVersionsOrderAsNumbers(t *testing.T) {
	older, _ := model.ParseVersion("12.9")
	newer, _ := model.ParseVersion("12.10")
	if older.Compare(newer) != -1 || newer.String() != "12.10" {
		t.Errorf("%v is not before %v", older, newer)
	}
	for _, text := range []string{"", "13", "13.", "13.0.1", "-1.0", "v13.0"} {
		if v, err := model.ParseVersion(text); err == nil {
			t.Errorf("ParseVersion(%q) = %v, want an error", text, v)
		}
	}
}
