package jit_test

import (
	"fmt"
	"testing"

	"github.com/cudagen/cudagen/bindings/nvjitlink"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

var toPTX = jit.LinkOptions{Arch: "sm_90", Output: jit.PTX}

func TestEveryReleaseLinksToPTX(t *testing.T) {
	eachLinker(t, func(t *testing.T, _ testenv.CompilerSet) {
		lto := func(source string) kernel.Image { return object(t, source, jit.LTOIR) }
		link := func(images ...kernel.Image) (kernel.Image, error) { return jit.Link(t.Context(), images, toPTX) }

		im := Must(link(lto(caller), lto(callee)))(t)
		Equal(t, partsOf(t, im), "PTX sm_90")
		wantStored(t, im, 42)
		Equal(t, onFake(t, newFake(t), im, "run<6>"), onePointer)
		Equal(t, partsOf(t, pack(t, false, im)), "PTX sm_90")
		ofTheDriver := Must(link(lto(callsTheDriver)))(t)
		Equal(t, ofTheDriver.Format(), kernel.PTX)

		Fails(t, Err(link(lto(caller), object(t, callee, jit.PTX))), kernel.ErrBadImage, "images[1]", "only LTO-IR")
		Fails(t, Err(link(lto(callee))), jit.ErrNoKernels)
		Fails(t, Err(link(lto(launcher))), jit.ErrBadOption, "device runtime", "only into a cubin")
		wantText(t, fmt.Sprint(Err(link(lto(caller)))), "_Z6helperi")
		Fails(t, Err(link(lto(readsAbsent))), nvjitlink.ErrInternal, "no image defines absent")
		Fails(t, Err(link(lto(readsAbsentShared))), nvjitlink.ErrInternal, "no image defines absent")
		OK(t, Err(link(lto(usesWhatALaunchSupplies))))
	})
}

func TestALinkGivesNoLTOIR(t *testing.T) {
	opts := jit.LinkOptions{Arch: "sm_90", Output: jit.LTOIR}
	Fails(t, Err(jit.Link(t.Context(), []kernel.Image{{}}, opts)), jit.ErrBadOption, "Cubin or PTX")
}

func TestLinkedPTXRuns(t *testing.T) {
	e := GPU(t)
	opts := jit.Options{Output: jit.LTOIR, Names: []string{"run<6>"}}
	images := []kernel.Image{compile(t, caller, opts), compile(t, callee, jit.Options{Output: jit.LTOIR})}
	im := Must(jit.Link(t.Context(), images, jit.LinkOptions{Arch: compiler(t).Archs[0], Output: jit.PTX}))(t)
	Equal(t, stored(t, e, im, "run<6>"), 42)
}
