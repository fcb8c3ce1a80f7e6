package graph

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// DotOptions choose how much [Graph.WriteDot] says.
type DotOptions struct {
	// Verbose adds every node's parameters and handles to its kind and name.
	Verbose bool
}

// WriteDot writes the graph in Graphviz's language. The driver writes only to files, so it needs a temporary folder.
func (g *Graph) WriteDot(w io.Writer, opts DotOptions) error {
	const op = "write the graph as Graphviz"
	var flags cu.GraphDebugDotFlags
	if opts.Verbose {
		flags = cu.GraphDebugDotFlagsVerbose
	}
	var text []byte
	err := g.call(op, func(in cu.In) (err error) {
		if w == nil {
			return invalid("the writer is nil")
		}
		folder, err := os.MkdirTemp("", "cudagen-graph-")
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
		file := filepath.Join(folder, "graph.dot")
		if err := in.GraphDebugDotPrint(g.raw, file, uint32(flags)); err != nil {
			return err
		}
		text, err = os.ReadFile(file)
		return err
	})
	if err != nil {
		return err
	}
	_, err = w.Write(text)
	return cuda.Wrap(op, err)
}
