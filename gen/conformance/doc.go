// Package conformance holds the tests that judge generated bindings from outside: by what GCC makes of the
// same headers, and by calling C through them. It has no API.
//
// After a deliberate change of the output, "go test ./gen/conformance -run Features -update" rewrites the
// golden files in testdata.
package conformance
