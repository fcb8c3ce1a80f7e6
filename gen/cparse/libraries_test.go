package cparse_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/gen/cparse"
	"github.com/cudagen/cudagen/gen/model"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

func TestRealFunctionsThatOnlyCxxSees(t *testing.T) {
	testenv.Slow(t)
	for _, tt := range []struct {
		toolkit, header, file string
		want                  int
	}{
		{"12.9", "cublas_v2.h", "cublas_api.h", 22},
		{"13.2", "cublas_v2.h", "cublas_api.h", 22},
		{"13.2", "cusparse.h", "cusparse.h", 12},
	} {
		include := testenv.Include(t, tt.toolkit)
		lib, err := cparse.Parse(cparse.Input{
			Headers: []string{filepath.Join(include, tt.header)}, Files: []string{tt.file}, Include: []string{include},
		})
		if err != nil {
			t.Fatal(err)
		}
		got := 0
		for _, d := range lib.Decls {
			if d.Kind != model.KindFunc {
				continue
			}
			if s := d.Type.String(); strings.Contains(s, "__half") || strings.Contains(s, "__nv_bfloat16") {
				got++
			}
		}
		if got != tt.want {
			t.Errorf("%s of %s: %d functions take 16-bit floats, want %d", tt.header, tt.toolkit, got, tt.want)
		}
	}
}
