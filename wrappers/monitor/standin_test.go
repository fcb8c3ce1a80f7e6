//go:build linux

package monitor_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cudagen/cudagen/bindings/nvml"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/monitor"
)

func TestReadingsOfAStandIn(t *testing.T) {
	for _, test := range []struct {
		prefix, driver string
		total          int
	}{
		{"GPU", "52560", 1000},
		{"GPU", "53554", 1000}, // with larger entries for processes
		{"MIG", "55054", 500},
	} {
		prefix, total := test.prefix, test.total
		t.Run(prefix+test.driver, func(t *testing.T) {
			if !testenv.InChild(t) {
				return
			}
			cudatest.NewFake(t, cudatest.FakeOptions{})
			devices := must(cuda.Devices())
			path := filepath.Join(testenv.LibraryDir(t), "nvml.so")
			testenv.CC(t, "-shared", "-fPIC", "-DDRIVER="+test.driver, "-o", path, "testdata/nvml.c")
			t.Setenv("CUDAGEN_NVML_LIBRARY", path)
			t.Setenv("STAND_IN_UUID", strings.Replace(must(devices[1].UUID()).String(), "GPU", prefix, 1))

			if _, err := monitor.Of(devices[1]); !errors.Is(err, nvml.ErrGpuIsLost) {
				t.Errorf("a start that fails gives %v", err)
			}
			if _, err := monitor.Of(devices[0]); !errors.Is(err, nvml.ErrNotFound) {
				t.Errorf("a device with another UUID gives %v", err)
			}
			m := must(monitor.Of(devices[1]))
			if u, err := m.Utilization(); u != (monitor.Utilization{}) || !errors.Is(err, cuda.ErrNotSupported) {
				t.Errorf("a reading that is not offered gives %v, %v", u, err)
			}
			processes := must(m.Processes())
			got := []any{must(m.Memory()), must(m.Temperature()), must(m.Power()), must(m.Clocks()), len(processes), processes[:3]}
			want := []any{
				monitor.Memory{Total: total, Used: 200, Free: total - 250, Reserved: 50}, 41, monitor.Power{Draw: 70.5},
				monitor.Clocks{SM: 100, MaxSM: 1000, Memory: 200, MaxMemory: 2000},
				101, []monitor.Process{{PID: 1, Memory: -1}, {PID: 2, Memory: 7}, {PID: 3, Memory: 7}},
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
