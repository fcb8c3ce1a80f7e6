package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cudagen/cudagen/examples/nbody/sim"
)

// galaxies returns two discs, each in orbit about a heavy centre, that are about to pass each other.
func galaxies(n int) []sim.Body {
	const centre, disc = 1, 0.2
	random, bodies := rand.New(rand.NewPCG(1, 2)), make([]sim.Body, n)
	for i := range bodies {
		b := &bodies[i]
		if b.Mass = centre; i >= 2 {
			radius := 0.15 + 0.85*random.Float64()
			sin, cos := math.Sincos(2 * math.Pi * random.Float64())
			speed := radius * math.Sqrt((centre+disc*radius)/math.Pow(radius*radius+float64(physics.Softening), 1.5))
			b.Mass = 2 * disc / float32(n)
			b.Position = sim.Float3{X: float32(radius * cos), Y: float32(radius * sin), Z: float32(0.02 * random.NormFloat64())}
			b.Velocity = sim.Float3{X: float32(-speed * sin), Y: float32(speed * cos)}
		}
		which := float32(1 - 2*(i%2))
		b.Position.X, b.Position.Y, b.Velocity.X = b.Position.X-2*which, b.Position.Y-1.3*which, b.Velocity.X+0.45*which
	}
	return bodies
}

// onCPU is the kernel advance, with its sums in float64.
func onCPU(now []sim.Body, steps int) []sim.Body {
	for range steps {
		next := slices.Clone(now)
		for i := range next {
			p, v := &next[i].Position, &next[i].Velocity
			var pullX, pullY, pullZ float64
			for j := range now {
				other := &now[j]
				x, y, z := float64(other.Position.X-p.X), float64(other.Position.Y-p.Y), float64(other.Position.Z-p.Z)
				square := x*x + y*y + z*z + float64(physics.Softening)
				f := float64(other.Mass) / (square * math.Sqrt(square))
				pullX, pullY, pullZ = pullX+f*x, pullY+f*y, pullZ+f*z
			}
			t := physics.Step
			*v = sim.Float3{X: v.X + t*float32(pullX), Y: v.Y + t*float32(pullY), Z: v.Z + t*float32(pullZ)}
			*p = sim.Float3{X: p.X + t*v.X, Y: p.Y + t*v.Y, Z: p.Z + t*v.Z}
		}
		now = next
	}
	return now
}

// largestDifference is NaN if any number is.
func largestDifference(a, b []sim.Body) (worst float64) {
	distance := func(p, q sim.Float3) float64 {
		return math.Hypot(math.Hypot(float64(p.X-q.X), float64(p.Y-q.Y)), float64(p.Z-q.Z))
	}
	for i := range b {
		worst = max(worst, distance(a[i].Position, b[i].Position), distance(a[i].Velocity, b[i].Velocity))
	}
	return worst
}
