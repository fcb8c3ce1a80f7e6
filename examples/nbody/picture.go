package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
)

// writePicture draws each pixel's number of bodies, from blue to white, and returns their sum.
func writePicture(path string, counts []uint32) (sum int, err error) {
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	for i, count := range counts {
		level := func(each uint32) uint8 { return uint8(min(each*count, 255)) }
		picture.SetRGBA(i%side, i/side, color.RGBA{R: level(80), G: level(120), B: level(220), A: 255})
		sum += int(count)
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return 0, err
	}
	return sum, os.WriteFile(path, file.Bytes(), 0o666)
}
