module github.com/cudagen/cudagen/bench

go 1.25.0

require (
	github.com/cudagen/cudagen v0.0.0
	github.com/ebitengine/purego v0.11.3
	gorgonia.org/cu v0.9.6
)

require (
	github.com/google/uuid v1.1.1 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	golang.org/x/sys v0.43.0 // indirect
)

replace github.com/cudagen/cudagen => ../
