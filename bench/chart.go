package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
)

// drawChart gives each row a bar from 1 to its ratio of times, on a logarithmic axis. Peers, which have no target, are grey.
func drawChart(rows []measured) []byte {
	const (
		width, line, top = 900, 20, 44
		one, octave      = 580, 44 // where 1x is, and the width of a doubling
		reach            = 4.5     // doublings to either side
	)
	height := top + line*len(rows) + 8
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="%d" y="16" text-anchor="middle">time as a multiple of the baseline's; less is faster</text>
`, width, height, one)
	for power := -4; power <= 4; power++ {
		x := one + power*octave
		fmt.Fprintf(&svg, `<path d="M%d %dV%d" stroke="#ddd"/><text x="%[1]d" y="%[4]d" text-anchor="middle">%.3g</text>`+"\n",
			x, top-4, height, top-8, math.Exp2(float64(power)))
	}
	for i, r := range rows {
		colour := "#2a7ab0"
		if r.target == (target{}) {
			colour = "#999"
		}
		y, length := top+i*line, max(min(math.Log2(r.ratio), reach), -reach)*octave
		fmt.Fprintf(&svg, `<text x="8" y="%d">%s</text><rect x="%.1f" y="%d" width="%.1f" height="14" fill="%s"/><text x="%.1f" y="%[1]d">%.3[8]gx</text>`+"\n",
			y+11, html.EscapeString(r.name), one+min(length, 0), y, max(math.Abs(length), 1), colour, one+max(length, 0)+6, r.ratio)
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
