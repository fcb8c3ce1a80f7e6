package kernels

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cudagen/cudagen/wrappers/kernel"
)

func TestReadPTX(t *testing.T) {
	got := readPTX(`
.extern .func (.param .b32 r) vprintf(.param .b64 a);
.global .attribute(.managed) .align 4 .u32 managed = 3;
.visible .const .align 4 .b8 table[8] = {1, 2};
.shared .align 4 .b8 tile[12];
.visible .entry none()
{
	ld.global.u32 %r1, [managed];
}
.entry mixed(
	.param .u8 mixed_param_0,
	.param .align 16 .b8 mixed_param_1[32],
	.param .u16 mixed_param_2,
	.param .u64 .ptr .align 1 mixed_param_3,
	.param .align 64 .b8 mixed_param_4[128],
	.param .f32 mixed_param_5
)
.maxntid 256, 1, 1
`)
	want := ptxSymbols{
		kernels: map[string][]kernel.Param{"none": {}, "mixed": {
			{Offset: 0, Size: 1}, {Offset: 16, Size: 32}, {Offset: 48, Size: 2}, {Offset: 56, Size: 8}, {Offset: -1, Size: 128}, {Offset: -1, Size: 4},
		}},
		variables: map[string]bool{"managed": true, "table": true},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(ptxSymbols{})); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
