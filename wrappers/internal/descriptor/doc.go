// Package descriptor turns the file descriptors that the driver exports into files.
package descriptor
