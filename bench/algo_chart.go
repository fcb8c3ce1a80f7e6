package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The layout of the chart of sizes. A panel holds its title, its plot and the labels of its axes.
const (
	panelsAcross            = 3
	panelWidth, panelHeight = 300, 220
	plotLeft, plotTop       = 44, 42
	plotWidth, plotHeight   = 234, 150
	legendHeight            = 52
)

// The colours are Okabe and Ito's, which the colour-blind can tell apart.
var strokes = [libraries]string{
	libOurs:    `stroke="#0072b2" stroke-width="2.5"`,
	libCUB:     `stroke="#009e73" stroke-width="2"`,
	libPyTorch: `stroke="#d55e00" stroke-width="2" stroke-dasharray="7 3"`,
	libCuPy:    `stroke="#cc79a7" stroke-width="2" stroke-dasharray="2 2"`,
}

// A sizeChart has the same axes in every panel. Both are logarithmic.
type sizeChart struct {
	bytes.Buffer
	lowest, highest float64 // of the ratios, in whole doublings
}

// drawSizes gives each work a panel, and each library a line of its time as a multiple of ours. The times themselves
// span three decades, on which a tenth would not show. A work's heats are neighbours, the shortest first.
func drawSizes(heats []*heat) []byte {
	c := sizeChart{lowest: -1, highest: 1}
	var panels [][]*heat
	for i, h := range heats {
		if i == 0 || h.name != heats[i-1].name {
			panels = append(panels, nil)
		}
		panels[len(panels)-1] = append(panels[len(panels)-1], h)
		for l := range libraries {
			if h.ran(l) {
				c.lowest = min(c.lowest, math.Floor(doublings(h, l)))
				c.highest = max(c.highest, math.Ceil(doublings(h, l)))
			}
		}
	}
	rows := (len(panels) + panelsAcross - 1) / panelsAcross
	fmt.Fprintf(&c, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="11">
<rect width="100%%" height="100%%" fill="white"/>
`, panelsAcross*panelWidth, legendHeight+rows*panelHeight)
	c.drawLegend()
	for i, panel := range panels {
		x, y := i%panelsAcross*panelWidth+plotLeft, legendHeight+i/panelsAcross*panelHeight+plotTop
		fmt.Fprintf(&c, `<g transform="translate(%d %d)">`+"\n", x, y)
		c.drawAxes()
		c.drawPanel(panel)
		c.WriteString("</g>\n")
	}
	c.WriteString("</svg>\n")
	return c.Bytes()
}

func doublings(h *heat, l library) float64 { return math.Log2(h.median(l) / h.median(libOurs)) }

func (c *sizeChart) x(length int) float64 {
	return plotWidth * float64(exponent(length/shortLength)) / float64(exponent(longLength/shortLength))
}

func (c *sizeChart) y(doublings float64) float64 {
	return plotHeight * (c.highest - doublings) / (c.highest - c.lowest)
}

func (c *sizeChart) drawLegend() {
	const middle, entry = panelsAcross * panelWidth / 2, 110
	fmt.Fprintf(c, `<text x="%d" y="18" text-anchor="middle" font-size="13">%s</text>`+"\n", middle,
		"time as a multiple of cudagen's, by the number of 32-bit elements; higher is slower")
	for l := range libraries {
		x := middle + (int(l)-int(libraries)/2)*entry
		fmt.Fprintf(c, `<path d="M%d 36h30" %s/><text x="%d" y="40" font-size="13">%v</text>`+"\n", x, strokes[l], x+36, l)
	}
}

func (c *sizeChart) drawAxes() {
	for d := c.lowest; d <= c.highest; d++ {
		fmt.Fprintf(c, `<path d="M0 %.1fh%d" stroke="#ddd"/><text x="-5" y="%.1f" text-anchor="end">%.3gx</text>`+"\n",
			c.y(d), plotWidth, c.y(d)+4, math.Exp2(d))
	}
	for n := shortLength; n <= longLength; n *= 64 {
		fmt.Fprintf(c, `<path d="M%.1f 0v%d" stroke="#ddd"/>`, c.x(n), plotHeight)
		fmt.Fprintf(c, `<text x="%.1f" y="%d" text-anchor="middle">2<tspan dy="-4" font-size="9">%d</tspan></text>`+"\n",
			c.x(n), plotHeight+17, exponent(n))
	}
}

func (c *sizeChart) drawPanel(heats []*heat) {
	first, last := heats[0], heats[len(heats)-1]
	fmt.Fprintf(c, `<text y="-24" font-size="13" font-weight="bold">%s</text>`+"\n", html.EscapeString(first.name))
	fmt.Fprintf(c, `<text y="-9" fill="#555">cudagen takes %s to %s</text>`+"\n",
		duration(first.median(libOurs)), duration(last.median(libOurs)))
	for l, stroke := range slices.Backward(strokes[:]) { // ours is on top
		var points []string
		for _, h := range heats {
			if h.ran(library(l)) {
				points = append(points, fmt.Sprintf("%.1f,%.1f", c.x(h.length), c.y(doublings(h, library(l)))))
			}
		}
		if len(points) > 0 {
			fmt.Fprintf(c, `<polyline points="%s" fill="none" %s/>`+"\n", strings.Join(points, " "), stroke)
		}
	}
}
