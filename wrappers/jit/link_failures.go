package jit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/bindings/nvjitlink"
	"github.com/cudagen/cudagen/internal/devicecode"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// linkerHasFailed belongs to the linker's thread.
var linkerHasFailed bool

var (
	loggedError = regexp.MustCompile(`(?m)^error +:`)
	twiceInLTO  = regexp.MustCompile(`(?m)^(.*): link error: .*named '(.*)': symbol multiply defined`)
	cutLTO      = regexp.MustCompile(`(?m)^(.*): parse (Malformed block|Invalid bitcode signature)`)
)

// secondLTODefinition returns the input and the symbol that a log complains of, or empty strings.
func secondLTODefinition(log string) (where, symbol string) {
	m := twiceInLTO.FindStringSubmatch(log)
	if m == nil {
		return "", ""
	}
	return m[1], m[2]
}

// explain adds the cause to a failure of the linker, whose status tells little.
func (j *linkJob) explain(err error, log string) error {
	if where, symbol := secondLTODefinition(log); symbol != "" {
		return fmt.Errorf("%s: %s is %w: %w", where, symbol, ErrDefinedTwice, err)
	}
	if m := cutLTO.FindStringSubmatch(log); m != nil {
		return fmt.Errorf("%s: %w: the LTO-IR is cut short or damaged: %w", m[1], kernel.ErrBadImage, err)
	}
	if !isUntold(err) || j.opaque {
		return err
	}
	wanted := j.undefined
	if j.hasLTO() { // which may define what the other inputs lack
		wanted = j.undefinedInLTO()
	}
	if missing := slices.DeleteFunc(j.undefinedElsewhere(wanted), devicecode.MayBeOfDriver); len(missing) > 0 {
		return undefinedError(err, missing)
	}
	return err
}

// isUntold reports whether a failure may be of a missing symbol, which nvJitLink before 12.9 names only on
// standard error.
func isUntold(err error) bool {
	return errors.Is(err, nvjitlink.ErrInternal) && !errors.Is(err, errUndefined) && linkerRelease().before(12, 9)
}

// undefinedElsewhere leaves out the symbols that an input is known to define.
func (j *linkJob) undefinedElsewhere(symbols []string) []string {
	return slices.DeleteFunc(slices.Clone(symbols), func(s string) bool { return j.defined[s] != "" })
}

var errUndefined = errors.New("no image defines")

func undefinedError(status error, symbols []string) error {
	slices.Sort(symbols)
	return fmt.Errorf("%w: %w %s", status, errUndefined, strings.Join(slices.Compact(symbols), ", "))
}

// hiddenFailure finds the error of a link that nvJitLink called a success. Once it has refused PTX of a later
// release, it does that for every undefined symbol. From 12.9 on the log tells; before, only the code does.
func hiddenFailure(linked kernel.Image) error {
	if !linkerHasFailed {
		return nil
	}
	if loggedError.MatchString(linked.Log) {
		return nvjitlink.ErrInternal
	}
	if linked.Format() != kernel.Cubin || !linkerRelease().before(12, 9) {
		return nil
	}
	for _, symbol := range partOf(linked).Undefined() {
		if symbol != "" && !devicecode.MayBeOfDriver(symbol) { // a debug build has one without a name
			return fmt.Errorf("%w: undefined reference to %s", nvjitlink.ErrInternal, symbol)
		}
	}
	return nil
}
