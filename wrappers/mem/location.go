package mem

import (
	"fmt"
	"math"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Location is a processor that managed memory can be near. Locations can be compared. The zero value is nowhere.
type Location struct {
	kind cu.MemLocationType
	id   int
}

// OnDevice returns the location of a GPU.
func OnDevice(d cuda.Device) Location { return Location{cu.MemLocationTypeDevice, d.Ordinal()} }

// OnHost returns the location of the CPU.
func OnHost() Location { return Location{kind: cu.MemLocationTypeHost} }

// OnNUMANode returns the location of one of the host's NUMA nodes. It needs a CUDA 12.2 driver.
func OnNUMANode(node int) Location { return Location{cu.MemLocationTypeHostNuma, node} }

func (l Location) String() string {
	switch l.kind {
	case cu.MemLocationTypeDevice:
		return fmt.Sprint("device ", l.id)
	case cu.MemLocationTypeHost:
		return "the host"
	case cu.MemLocationTypeHostNuma:
		return fmt.Sprint("NUMA node ", l.id)
	}
	return "nowhere"
}

// locationOfOrdinal reads the older form of a location.
func locationOfOrdinal(ordinal int32) Location {
	switch {
	case ordinal >= 0:
		return Location{cu.MemLocationTypeDevice, int(ordinal)}
	case cu.Device(ordinal) == cu.DeviceCpu:
		return OnHost()
	}
	return Location{}
}

// pass calls the form of a function that takes the location: the one from CUDA 12.2 only for what the older cannot say.
func (l Location) pass(older func(cu.Device) error, newer func(cu.MemLocation) error) error {
	switch l.kind {
	case cu.MemLocationTypeDevice:
		return older(cu.Device(l.id))
	case cu.MemLocationTypeHost:
		return older(cu.DeviceCpu)
	case cu.MemLocationTypeHostNuma:
		if l.id < 0 || l.id > math.MaxInt32 {
			return invalid("there is no %v", l)
		}
		return newer(cu.MemLocation{Type: l.kind, Id: int32(l.id)})
	}
	return invalid("the location is the zero value")
}

// check refuses a device that cannot move pages while it runs.
func (l Location) check() error {
	if l.kind != cu.MemLocationTypeDevice {
		return nil
	}
	d, err := cuda.GetDevice(l.id)
	if err != nil {
		return err
	}
	return d.Require("moving managed pages on demand", cuda.DeviceAttributes.ConcurrentManagedAccess)
}
