package kernel

import (
	"math"

	"github.com/cudagen/cudagen/bindings/cu"
)

// portableCluster is the most blocks in a cluster that need no opt-in.
const portableCluster = 8

// attributeOptions each take one of launchAttributes.
const attributeOptions = hasCluster | hasPriority | cooperative | programmatic

type launchAttributes [4]cu.LaunchAttribute

func (c *Config) needsAllowing() bool {
	return c.options&attributeOptions != 0 || c.kernel.limits.cluster[0] != 0
}

// allowAttributes checks that the device has what the launch asks for, and opts in to large clusters.
func (c *Config) allowAttributes() error {
	k := c.kernel
	switch {
	case c.options&cooperative != 0 && !k.limits.cooperative:
		return k.lacks("cooperative launch")
	case c.options&programmatic != 0 && !k.limits.clusters: // both came with sm_90, and only clusters have an attribute
		return k.lacks("programmatic dependent launch")
	}
	cluster := k.limits.cluster
	if c.options&hasCluster != 0 {
		cluster = c.cluster
	}
	if cluster[0]*cluster[1]*cluster[2] <= portableCluster || k.largeClusters.Load() {
		return nil
	}
	return k.allowLargeClusters()
}

func (k *Kernel) allowLargeClusters() error {
	err := k.set(cu.FuncAttributeNonPortableClusterSizeAllowed, 1)
	if err == nil {
		k.largeClusters.Store(true)
	}
	return err
}

// attributes writes the launch's attributes to room, which is zeroed, and returns them.
func (c *Config) attributes(room *launchAttributes) []cu.LaunchAttribute {
	n := 0
	add := func(id cu.LaunchAttributeID) *cu.LaunchAttributeValue {
		room[n].Id = id
		n++
		return &room[n-1].Value
	}
	if c.options&hasCluster != 0 {
		dim := add(cu.LaunchAttributeClusterDimension).ClusterDim()
		dim.X, dim.Y, dim.Z = uint32(c.cluster[0]), uint32(c.cluster[1]), uint32(c.cluster[2])
	}
	if c.options&cooperative != 0 {
		*add(cu.LaunchAttributeCooperative).Cooperative() = 1
	}
	if c.options&programmatic != 0 {
		*add(cu.LaunchAttributeProgrammaticStreamSerialization).ProgrammaticStreamSerializationAllowed() = 1
	}
	if c.options&hasPriority != 0 {
		*add(cu.LaunchAttributePriority).Priority() = int32(max(min(c.priority, math.MaxInt32), math.MinInt32))
	}
	return room[:n]
}
