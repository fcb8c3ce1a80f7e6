// Package spec holds the overlays and the record that are built into cudagen.
package spec

import "embed"

// FS holds one overlay for each library, and their records under api/.
//
//go:embed *.yaml api
var FS embed.FS
