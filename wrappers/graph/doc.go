// Package graph records work once and launches it many times, each time for about the cost of one kernel launch.
//
//	g, err := graph.Capture(gpu, func(s *cuda.Stream) error { return step.Launch(s, data) })
//	defer g.Close()
//	exec, err := g.Instantiate(graph.ExecOptions{})
//	defer exec.Close()
//	err = exec.Launch(stream)
//
// A [Graph] comes from [Capture], or is built with [New] and [Graph.Add]. An [Exec] is a snapshot of one that can be
// launched. Both keep alive every buffer, module, event and callback that they use, and a launch counts as work on all
// of those. Any goroutine may call anything.
package graph
