package main

import (
	"encoding/xml"
	"slices"
	"testing"
)

func TestChartOfSizes(t *testing.T) {
	var svg struct {
		Texts  []string `xml:"text"`
		Panels []struct {
			Texts []string `xml:"text"`
			Lines []struct {
				Points string `xml:"points,attr"`
			} `xml:"polyline"`
		} `xml:"g"`
	}
	drawn := drawSizes([]*heat{
		{work: work{name: "a > b"}, length: 1 << 10, ns: [libraries][]float64{libOurs: {1e4}, libCUB: {2e4}}},
		{work: work{name: "a > b"}, length: 1 << 28, ns: [libraries][]float64{libOurs: {2e6}, libCUB: {1e6}}},
		{work: work{name: "c"}, length: 1 << 16, ns: [libraries][]float64{libOurs: {10}, libCuPy: {40}}},
	})
	if err := xml.Unmarshal(drawn, &svg); err != nil {
		t.Fatal(err)
	}
	if got := svg.Texts[1:]; !slices.Equal(got, []string{"cudagen", "CUB", "PyTorch", "CuPy"}) {
		t.Errorf("the legend is %q", got)
	}
	var got []string
	for _, panel := range svg.Panels {
		got = append(got, panel.Texts[len(panel.Texts)-2:]...)
		for _, line := range panel.Lines {
			got = append(got, line.Points)
		}
	}
	want := []string{
		"a > b", "cudagen takes 10.00 µs to 2.00 ms", "0.0,50.0 234.0,150.0", "0.0,100.0 234.0,100.0",
		"c", "cudagen takes 10.0 ns to 10.0 ns", "78.0,0.0", "78.0,100.0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the panels have %q, want %q", got, want)
	}
}
