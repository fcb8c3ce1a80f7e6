package jit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cudagen/cudagen/internal/devicecode"
	"github.com/cudagen/cudagen/wrappers/internal/image"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// nvJitLink optimises all LTO-IR as if it were the whole program, before it looks at the other inputs. It drops the
// functions that it has inlined, so it neither sees that a cubin defines one too nor has one that a cubin calls.
// Only the linker can read LTO-IR, so the code here works through small pieces of LTO-IR of its own.

// compiled is what is known of the inputs of a link that have no LTO-IR.
type compiled struct {
	count     int
	defined   definitions
	undefined []string
}

func (j *linkJob) hasLTO() bool { return len(j.lto) > 0 }

func (j *linkJob) isMixed() bool { return j.hasLTO() && j.compiled.count > 0 }

func ownInput(code []byte) input {
	return input{name: "cudagen", format: kernel.Image{Code: code}.Format(), code: privateCopy(code)}
}

// checkLTODefinitions finds a symbol that both LTO-IR and another input define. It links the LTO-IR with a stand-in
// for each symbol of the others. A last input repeats a symbol on purpose, so that the linker always stops before
// it optimises, which is what takes time.
func (j *linkJob) checkLTODefinitions() error {
	const stop = "__cudagen_stop"
	if !j.hasLTO() || len(j.compiled.defined) == 0 {
		return nil
	}
	symbols := append(slices.Sorted(maps.Keys(j.compiled.defined)), stop)
	first := ownInput(image.LTOIRDefining(j.to.number(), symbols...))
	last := ownInput(image.LTOIRDefining(j.to.number(), stop))
	inputs := slices.Concat([]input{first}, j.lto, []input{last})
	hadFailed := linkerHasFailed
	trial, _ := runLinker(inputs, []string{"-arch=" + string(j.opts.Arch), "-lto"}, Cubin) // the log says why it failed
	// This kind of failure does not make the linker hide later ones.
	linkerHasFailed = hadFailed

	switch where, symbol := secondLTODefinition(trial.Log); {
	case symbol == "": // the link itself will most likely fail too, and say why
		j.warnings += "warning: nvJitLink did not tell whether LTO-IR and another image define the same symbol\n"
	case j.compiled.defined[symbol] != "":
		return fmt.Errorf("%s: %s is %w, here and in %s", where, symbol, ErrDefinedTwice, j.compiled.defined[symbol])
	}
	return nil
}

// keepLTOOpen adds a call that leaves the LTO-IR, where the other inputs need that. The linker then no longer takes
// the LTO-IR for the whole program. No kernel reaches the call.
func (j *linkJob) keepLTOOpen() {
	if !j.isMixed() {
		return
	}
	fromLTO := func(symbol string) bool {
		return j.compiled.defined[symbol] == "" && !devicecode.IsOfDriver(symbol) && !devicecode.IsOfRuntime(symbol)
	}
	dropsTheOthers := linkerRelease().before(12, 3) // 12.0 leaves them out of the result, and says nothing
	if !dropsTheOthers && !j.opaque && !slices.ContainsFunc(j.compiled.undefined, fromLTO) {
		return
	}
	const callee = "__cudagen_outside"
	j.inputs = append(j.inputs, ownInput(image.LTOIRCalling(j.to.number(), "__cudagen_open", callee)))
	if j.opts.Debug || len(j.opts.Flags) > 0 { // the linker may then keep code that no kernel reaches
		const ptx = ".version 7.0\n.target sm_50\n.address_size 64\n.visible .func " + callee + "() { ret; }\n"
		j.inputs = append(j.inputs, ownInput([]byte(ptx)))
	}
}

// undefinedInLTO lists what the LTO-IR leaves to other inputs. It takes as long as optimising does.
func (j *linkJob) undefinedInLTO() []string {
	im, _ := runLinker(j.lto, append(j.flags(), "-ptx"), PTX) // without code, the list is empty
	return partOf(im).Undefined()
}
