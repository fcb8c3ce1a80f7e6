package mem

import (
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Access is what a device may do with a [Pool]'s memory or with a mapping. A kernel that does more faults.
type Access int

// The rights of a device.
const (
	NoAccess  = Access(cu.MemAccessFlagsProtNone)
	ReadOnly  = Access(cu.MemAccessFlagsProtRead)
	ReadWrite = Access(cu.MemAccessFlagsProtReadwrite)
)

var accessNames = map[Access]string{NoAccess: "no access", ReadOnly: "read-only", ReadWrite: "read-write"}

func (a Access) String() string {
	if name, ok := accessNames[a]; ok {
		return name
	}
	return fmt.Sprintf("Access(%d)", int(a))
}

// rule gives the right to d.
func (a Access) rule(d cuda.Device) (*cu.MemAccessDesc, error) {
	if _, ok := accessNames[a]; !ok {
		return nil, invalid("%v is none of NoAccess, ReadOnly and ReadWrite", a)
	}
	return &cu.MemAccessDesc{Location: *placedOn(d), Flags: cu.MemAccessFlags(a)}, nil
}

func placedOn(d cuda.Device) *cu.MemLocation {
	return &cu.MemLocation{Type: cu.MemLocationTypeDevice, Id: int32(d.Raw())}
}

// checkMadeDevice refuses the zero Device, which the driver would take for device 0.
func checkMadeDevice(d cuda.Device) error {
	if d == (cuda.Device{}) {
		return cuda.Refusal(cuda.ErrInvalidDevice, "the Device is the zero value; get one from cuda.GetDevice or Context.Device")
	}
	return nil
}
