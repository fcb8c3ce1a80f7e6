package cuda

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
)

// Device is one GPU. It is a value that can be compared, and needs no Close.
type Device struct {
	raw  cu.Device
	arch Arch
}

// DeviceCount returns the number of GPUs. A driver with none is no error.
func DeviceCount() (int, error) {
	var n int32
	err := cu.Init(0)
	if errors.Is(err, ErrNoDevice) {
		return 0, nil
	}
	if err == nil {
		err = cu.DeviceGetCount(&n)
	}
	return int(n), Wrap("count devices", err)
}

// Devices returns every GPU, by ordinal.
func Devices() ([]Device, error) {
	n, err := DeviceCount()
	devices := make([]Device, n)
	for i := 0; i < n && err == nil; i++ {
		devices[i], err = GetDevice(i)
	}
	if err != nil {
		return nil, err
	}
	return devices, nil
}

// GetDevice returns the GPU with that ordinal, counted from 0.
func GetDevice(ordinal int) (Device, error) {
	op := fmt.Sprint("get device ", ordinal)
	n, err := DeviceCount()
	switch {
	case err != nil:
		return Device{}, Wrap(op, errors.Unwrap(err))
	case n == 0:
		return Device{}, Wrap(op, ErrNoDevice)
	case ordinal < 0 || ordinal >= n:
		return Device{}, Wrap(op, Refusal(ErrInvalidDevice, "the ordinals here are 0 to %d", n-1))
	}
	var raw cu.Device
	if err := cu.DeviceGet(&raw, int32(ordinal)); err != nil {
		return Device{}, Wrap(op, err)
	}
	d, err := newDevice(raw)
	return d, Wrap(op, err)
}

// DeviceByPCIBusID returns the GPU at an address such as "0000:3b:00.0".
func DeviceByPCIBusID(id string) (d Device, err error) {
	var raw cu.Device
	if err = cu.Init(0); err == nil {
		err = cu.DeviceGetByPCIBusId(&raw, id)
	}
	if err == nil {
		d, err = newDevice(raw)
	}
	return d, Wrap(fmt.Sprintf("find the device at %q", id), err)
}

func newDevice(raw cu.Device) (Device, error) {
	var major, minor int32
	err := cu.DeviceGetAttribute(&major, cu.DeviceAttributeComputeCapabilityMajor, raw)
	if err == nil {
		err = cu.DeviceGetAttribute(&minor, cu.DeviceAttributeComputeCapabilityMinor, raw)
	}
	if err != nil {
		return Device{}, err
	}
	return Device{raw, Arch(fmt.Sprintf("sm_%d%d", major, minor))}, nil
}

// Ordinal returns the device's number.
func (d Device) Ordinal() int { return int(d.raw) }

// Raw returns the CUdevice.
func (d Device) Raw() cu.Device { return d.raw }

// Arch returns the architecture to compile for.
func (d Device) Arch() Arch { return d.arch }

func (d Device) String() string { return fmt.Sprintf("device %d (%s)", d.raw, d.arch) }

// Name returns the product's name.
func (d Device) Name() (string, error) {
	return d.text("get the device's name", cu.DeviceGetName)
}

// PCIBusID returns the device's address, such as "0000:3B:00.0".
func (d Device) PCIBusID() (string, error) {
	return d.text("get the device's PCI address", cu.DeviceGetPCIBusId)
}

func (d Device) text(op string, get func(*byte, int32, cu.Device) error) (string, error) {
	buf := make([]byte, 256)
	err := get(&buf[0], int32(len(buf)), d.raw)
	text, _, _ := bytes.Cut(buf, []byte{0})
	return string(text), Wrap(op, err)
}

// UUID names a GPU, or a MIG instance, in every process.
type UUID [16]byte

// String has the form that nvidia-smi prints.
func (u UUID) String() string {
	return fmt.Sprintf("GPU-%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:])
}

// UUID returns the device's identity.
func (d Device) UUID() (UUID, error) {
	var id cu.Uuid
	err := cu.DeviceGetUuidV2(&id, d.raw)
	return id.Bytes, Wrap("get the device's UUID", err)
}

// TotalMemory returns the size of the device's memory in bytes.
func (d Device) TotalMemory() (int, error) {
	var n uint64
	err := cu.DeviceTotalMem(&n, d.raw)
	return int(n), Wrap("get the device's memory size", err)
}

// Attributes reads everything that the driver reports about the device.
func (d Device) Attributes() DeviceAttributes {
	return DeviceAttributes{func(a cu.DeviceAttribute) (int, error) {
		var n int32
		err := cu.DeviceGetAttribute(&n, a, d.raw)
		return int(n), attributeError(a, err)
	}}
}

// attributeError makes an attribute that the driver does not know a missing feature.
func attributeError(attribute fmt.Stringer, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, ErrInvalidValue) {
		err = Refusal(ErrNotSupported, "this driver does not know it")
	}
	return Wrap("read "+attribute.String(), err)
}

// Require returns an error that matches [ErrNotSupported] unless the device has a feature:
//
//	err := dev.Require("cooperative launch", cuda.DeviceAttributes.CooperativeLaunch)
func (d Device) Require(feature string, has func(DeviceAttributes) (bool, error)) error {
	ok, err := has(d.Attributes())
	if !ok && (err == nil || errors.Is(err, ErrNotSupported)) {
		return Refusal(ErrNotSupported, "%v does not support %s", d, feature)
	}
	return err
}

// CanAccessPeer reports whether d's kernels can reach peer's memory, once [Context.EnablePeerAccess] allows it.
func (d Device) CanAccessPeer(peer Device) (bool, error) {
	var n int32
	err := cu.DeviceCanAccessPeer(&n, d.raw, peer.raw)
	return n != 0, Wrap("ask for peer access", err)
}

// PeerAttributes reads what the driver reports about the link from d to peer.
func (d Device) PeerAttributes(peer Device) PeerAttributes {
	return PeerAttributes{func(a cu.DeviceP2PAttribute) (int, error) {
		var n int32
		err := cu.DeviceGetP2PAttribute(&n, a, d.raw, peer.raw)
		return int(n), attributeError(a, err)
	}}
}
