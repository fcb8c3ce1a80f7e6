//go:build cgo && linux

package main

import (
	"github.com/ebitengine/purego"

	"github.com/cudagen/cudagen/bindings/cu"
)

func init() {
	register(group{name: "peer-purego", needsGPU: true, run: func(b *bench) error {
		fn, err := cu.Symbol("cuDeviceGetAttribute")
		if err != nil {
			return err
		}
		var get func(value *int32, attribute cu.DeviceAttribute, device cu.Device) int32
		purego.RegisterFunc(&get, fn)
		value := new(int32)
		call := repeat(func() error { return cError(get(value, callAttribute, b.gpu.device)) })
		return b.compare(row{name: "purego: raw call", ours: call, baseline: callBaseline(fn, b.gpu.device), n: 20_000, rounds: 31})
	}})
}
