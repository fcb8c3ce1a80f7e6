package main

/*
#include <stdint.h>

#cgo noescape empty
#cgo nocallback empty
static void empty(void) {}

static int get_attributes(uintptr_t fn, int n, int attribute, int device) {
	int value, status = 0;
	while (n-- > 0 && !status) status = ((int (*)(int *, int, int))fn)(&value, attribute, device);
	return status;
}

static int stand_in(int *value, int attribute, int device) { *value = attribute + device; return 0; }
static uintptr_t stand_in_address(void) { return (uintptr_t)stand_in; }
*/
import "C"

import "github.com/cudagen/cudagen/bindings/cu"

func init() {
	register(group{name: "rawcall", needsGPU: true, run: func(b *bench) error {
		return compareCall(b, "raw call", b.gpu.device, target{atMost: 1.15, noAllocs: true})
	}})
	register(group{name: "rawcall-overhead", run: func(b *bench) error {
		defer cu.Substitute("a stand-in", func(symbol string) uintptr {
			if symbol != "cuDeviceGetAttribute" {
				return 0
			}
			return uintptr(C.stand_in_address())
		})()
		return compareCall(b, "raw call of a function that does nothing", 0, target{noAllocs: true})
	}})
}

const callAttribute = cu.DeviceAttributeMultiprocessorCount

func compareCall(b *bench, name string, device cu.Device, goal target) error {
	fn, err := cu.Symbol("cuDeviceGetAttribute")
	if err != nil {
		return err
	}
	ours := func(n int) error {
		var value int32
		for range n {
			if err := cu.DeviceGetAttribute(&value, callAttribute, device); err != nil {
				return err
			}
		}
		return nil
	}
	return b.compare(row{name: name, ours: ours, baseline: callBaseline(fn, device), target: goal, n: 20_000})
}

// callBaseline is the same call from C, plus the cheapest crossing that cgo has.
func callBaseline(fn uintptr, device cu.Device) []loop {
	fromC := func(n int) error {
		return cError(C.get_attributes(C.uintptr_t(fn), C.int(n), C.int(callAttribute), C.int(device)))
	}
	crossing := func(n int) error {
		for range n {
			C.empty()
		}
		return nil
	}
	return []loop{fromC, crossing}
}
