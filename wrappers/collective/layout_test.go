package collective

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func TestATypeIsItsNumbers(t *testing.T) {
	type celsius float32
	type hit struct {
		ID     int32
		Scores [2]mem.BFloat16
	}
	for want, element := range map[string]reflect.Type{
		"float32":              reflect.TypeFor[celsius](),
		"int64":                reflect.TypeFor[int](),
		"uint16":               reflect.TypeFor[uint16](),
		"Float16":              reflect.TypeFor[mem.Float16](),
		"{int32, [2]BFloat16}": reflect.TypeFor[hit](),
	} {
		Equal(t, layoutOf(element), want)
	}
}

func TestLongTypesDifferAndFitAMessage(t *testing.T) {
	type long[Last Number] struct {
		A, B, C, D, E, F, G, H, I float64
		Z                         Last
	}
	a, b := layoutOf(reflect.TypeFor[long[int64]]()), layoutOf(reflect.TypeFor[long[uint64]]())
	if a == b || len(a) != maxLayout || !strings.HasPrefix(a, "{float64, float64") {
		t.Errorf("the layouts are %s and %s", a, b)
	}
	longest := signature{reduceScatter, math.MaxInt, a, Average, maxSize}
	line := Must(json.Marshal(message{Kind: kindQueued, Ops: slices.Repeat([]signature{longest}, maxOps), More: true}))(t)
	if len(line) >= maxMessage {
		t.Errorf("a message has %d bytes", len(line))
	}
}
