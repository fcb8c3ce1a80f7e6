package cuda

import "github.com/cudagen/cudagen/bindings/cu"

// Properties are the facts about a device that most programs need. [Device.Attributes] has the rest.
type Properties struct {
	Name               string
	Memory             int // bytes
	Multiprocessors    int
	WarpSize           int
	MaxThreadsPerBlock int
	MaxBlock, MaxGrid  [3]int
	MaxSharedPerBlock  int // bytes, with the opt-in that a launch makes by itself
}

// Properties reads them from the driver.
func (d Device) Properties() (p Properties, err error) {
	if p.Name, err = d.Name(); err != nil {
		return Properties{}, err
	}
	if p.Memory, err = d.TotalMemory(); err != nil {
		return Properties{}, err
	}
	read := d.Attributes().read
	for _, f := range []struct {
		into      *int
		attribute cu.DeviceAttribute
	}{
		{&p.Multiprocessors, cu.DeviceAttributeMultiprocessorCount}, {&p.WarpSize, cu.DeviceAttributeWarpSize},
		{&p.MaxThreadsPerBlock, cu.DeviceAttributeMaxThreadsPerBlock}, {&p.MaxSharedPerBlock, cu.DeviceAttributeMaxSharedMemoryPerBlockOptin},
		{&p.MaxBlock[0], cu.DeviceAttributeMaxBlockDimX}, {&p.MaxBlock[1], cu.DeviceAttributeMaxBlockDimY}, {&p.MaxBlock[2], cu.DeviceAttributeMaxBlockDimZ},
		{&p.MaxGrid[0], cu.DeviceAttributeMaxGridDimX}, {&p.MaxGrid[1], cu.DeviceAttributeMaxGridDimY}, {&p.MaxGrid[2], cu.DeviceAttributeMaxGridDimZ},
	} {
		if *f.into, err = read(f.attribute); err != nil {
			return Properties{}, err
		}
	}
	return p, nil
}
