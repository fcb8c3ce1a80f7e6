// Package recording tests the shipped bindings against C libraries that are compiled from the real headers:
// one that writes down every argument, and one that runs callbacks. It has no API.
package recording
