// Package release holds the tests of what a release promises: its API, its stored formats and its ways of installing.
// docs/compatibility.md states the promise.
package release
