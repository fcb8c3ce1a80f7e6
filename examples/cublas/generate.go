//go:build toolkit

package main

// The tag keeps a plain "go generate ./..." from needing the headers, which "make toolkits" installs.

//go:generate go run github.com/cudagen/cudagen/cmd/cudagen generate --spec cublas.yaml --fresh --toolkit ../../.toolkits/cublas-13.0 --out .
