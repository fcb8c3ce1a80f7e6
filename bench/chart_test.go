package main

import (
	"encoding/xml"
	"slices"
	"testing"
)

func TestChart(t *testing.T) {
	var svg struct {
		Texts []string `xml:"text"`
		Bars  []struct {
			X     float64 `xml:"x,attr"`
			Width string  `xml:"width,attr"`
		} `xml:"rect"`
	}
	drawn := drawChart([]measured{{row{name: "a < b"}, result{ratio: 2}}, {row{name: "c"}, result{ratio: 0.25}}})
	if err := xml.Unmarshal(drawn, &svg); err != nil {
		t.Fatal(err)
	}
	if got := svg.Texts[len(svg.Texts)-4:]; !slices.Equal(got, []string{"a < b", "2x", "c", "0.25x"}) {
		t.Errorf("the labels are %q", got)
	}
	if slow, fast := svg.Bars[1], svg.Bars[2]; slow.X != 580 || slow.Width != "44.0" || fast.X != 492 || fast.Width != "88.0" {
		t.Errorf("the bars are %v", svg.Bars)
	}
}
