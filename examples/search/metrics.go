package main

import (
	"fmt"
	"io"
	"net/http"

	"github.com/cudagen/cudagen/wrappers/monitor"
)

// handleMetrics writes Prometheus's text format.
func (v *service) handleMetrics(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	c := v.snapshot()
	fmt.Fprintln(w, `search_requests_total{outcome="answered"}`, c.answered)
	fmt.Fprintln(w, `search_requests_total{outcome="late"}`, c.late)
	fmt.Fprintln(w, `search_requests_total{outcome="cancelled"}`, c.cancelled)
	fmt.Fprintln(w, `search_requests_total{outcome="failed"}`, c.failed)
	fmt.Fprintln(w, "search_worst_overrun_seconds", c.worstOverrun.Seconds())

	m, err := monitor.Of(v.device)
	if err != nil {
		fmt.Fprintf(w, "# no figures of the GPU: %q\n", err)
		return
	}
	writeFigures(w, m)
}

// writeFigures leaves out what the GPU does not offer.
func writeFigures(w io.Writer, m monitor.Device) {
	if busy, err := m.Utilization(); err == nil {
		fmt.Fprintln(w, "gpu_utilization_percent", busy.GPU)
	}
	if memory, err := m.Memory(); err == nil {
		fmt.Fprintln(w, "gpu_memory_used_bytes", memory.Used)
		fmt.Fprintln(w, "gpu_memory_total_bytes", memory.Total)
	}
	if celsius, err := m.Temperature(); err == nil {
		fmt.Fprintln(w, "gpu_temperature_celsius", celsius)
	}
	if power, err := m.Power(); err == nil {
		fmt.Fprintln(w, "gpu_power_watts", power.Draw)
	}
	if clocks, err := m.Clocks(); err == nil {
		fmt.Fprintln(w, "gpu_sm_clock_megahertz", clocks.SM)
	}
}
