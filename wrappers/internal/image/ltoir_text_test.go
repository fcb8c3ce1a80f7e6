package image_test

import (
	"bytes"
	"testing"

	"github.com/cudagen/cudagen/wrappers/internal/image"
)

// Package jit tests that nvJitLink takes these.
func TestOwnLTOIRIsReadBack(t *testing.T) {
	for text, code := range map[string][]byte{
		`define void @"\61\22\0A"() {`: image.LTOIRDefining(120, "a\"\n"),
		`declare void @"\62"()`:        image.LTOIRCalling(120, "a", "b"),
	} {
		parts, err := image.Parts(code)
		if err != nil {
			t.Fatal(err)
		}
		if p := parts[0]; p.Format != image.LTOIR || p.Arch != "sm_120" || !bytes.Contains(p.Code, []byte(text)) {
			t.Errorf("want LTO-IR for sm_120 with %s, got %v for %s:\n%s", text, p.Format, p.Arch, p.Code)
		}
	}
}
