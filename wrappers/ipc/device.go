package ipc

import "github.com/cudagen/cudagen/wrappers/cuda"

// about starts a message. It names the device by UUID, since two processes may number their devices differently.
func about(k kind, d cuda.Device) (message, error) {
	id, err := d.UUID()
	return message{header: header{Kind: k, Device: id}}, err
}

func findDevice(want cuda.UUID) (cuda.Device, error) {
	devices, err := cuda.Devices()
	if err != nil {
		return cuda.Device{}, err
	}
	for _, d := range devices {
		if id, err := d.UUID(); err != nil || id == want {
			return d, err
		}
	}
	return cuda.Device{}, cuda.Refusal(cuda.ErrInvalidDevice, "it is on %v, which this process cannot see", want)
}
