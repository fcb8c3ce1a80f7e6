package gputest

import (
	"errors"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Equal shows how got differs from want.
func Equal[V any](t testing.TB, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%.2000s", diff)
	}
}

// ReadAll calls every generated accessor. One that the driver does not know may fail with unknown, but most must work.
func ReadAll[Attributes any](t testing.TB, attributes Attributes, unknown error) {
	t.Helper()
	v, known := reflect.ValueOf(attributes), 0
	for i := range v.NumMethod() {
		switch err, _ := v.Method(i).Call(nil)[1].Interface().(error); {
		case err == nil:
			known++
		case !errors.Is(err, unknown):
			t.Errorf("%s: %v", v.Type().Method(i).Name, err)
		}
	}
	if known <= v.NumMethod()/2 {
		t.Errorf("only %d of %d attributes can be read", known, v.NumMethod())
	}
}
