//go:build !linux

package core

import "time"

func pause(d time.Duration) { time.Sleep(d) }
