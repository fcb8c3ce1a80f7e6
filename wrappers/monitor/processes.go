package monitor

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/nvml"
)

// A Process has a context on a device.
type Process struct {
	PID    int // as the driver sees it; in a container that may be the host's number for it
	Memory int // in bytes; -1 if the driver does not know, as on Windows
}

// A lister fills room for count processes, and sets count to how many there are.
type lister func(device nvml.Device, count *uint32, room *nvml.ProcessInfoV2) error

// Processes lists those that compute or draw on the device, each once, by PID. Clients of MPS are among them.
func (d Device) Processes() ([]Process, error) {
	return read(d, "processes", func() ([]Process, error) {
		compute, errCompute := list(d.own, nvml.DeviceGetComputeRunningProcesses)
		graphics, errGraphics := list(d.own, nvml.DeviceGetGraphicsRunningProcesses)
		clients, errClients := list(d.own, nvml.DeviceGetMPSComputeRunningProcesses)
		all := slices.Concat(compute, graphics, clients)
		slices.SortStableFunc(all, func(a, b Process) int { return cmp.Compare(a.PID, b.PID) })
		all = slices.CompactFunc(all, func(a, b Process) bool { return a.PID == b.PID })
		return all, cmp.Or(errCompute, optional(errGraphics), optional(errClients))
	})
}

// entrySize returns the bytes of a process in NVML's lists. The first drivers for CUDA 12.2, from 535.43 to 535.86,
// added a field for protected memory under the same symbols. Later ones moved it to a function of its own.
func entrySize() int {
	size := int(unsafe.Sizeof(nvml.ProcessInfoV2{}))
	if nvml.Has("nvmlDeviceGetConfComputeMemSizeInfo") && !nvml.Has("nvmlDeviceGetRunningProcessDetailList") {
		return size + 8
	}
	return size
}

func list(device nvml.Device, fill lister) ([]Process, error) {
	words := entrySize() / 8
	room := make([]uint64, 32*words)
	entry := func(i int) *nvml.ProcessInfoV2 { return (*nvml.ProcessInfoV2)(unsafe.Pointer(&room[i*words])) }
	count := uint32(len(room) / words)
	err := fill(device, &count, entry(0))
	for errors.Is(err, nvml.ErrInsufficientSize) && int(count)*words > len(room) {
		count *= 2 // more may start meanwhile
		room = make([]uint64, int(count)*words)
		err = fill(device, &count, entry(0))
	}
	if err != nil {
		return nil, err
	}
	processes := make([]Process, count)
	for i := range processes {
		p := entry(i)
		processes[i] = Process{PID: int(p.Pid), Memory: int(p.UsedGpuMemory)}
		if p.UsedGpuMemory == math.MaxUint64 {
			processes[i].Memory = -1
		}
	}
	return processes, nil
}
