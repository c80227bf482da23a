package report

import (
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

func html(t *testing.T, charts ...Chart) string {
	t.Helper()
	var page strings.Builder
	if err := (Page{Sections: []Section{{Charts: charts}}}).Write(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestTextTable(t *testing.T) {
	table := Table{Header: []string{"policy", "value", "verdict"}}
	table.Add("é", Number(12345.6), "better")
	table.Add("a\nb", Number(math.NaN()), "no")
	var text strings.Builder
	if err := table.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	want := "policy   value  verdict\n" +
		"é       12,346  better\n" +
		"\"a\\nb\"       –  no\n"
	if text.String() != want {
		t.Errorf("got\n%swant\n%s", text.String(), want)
	}
}

func TestNumbers(t *testing.T) {
	for v, want := range map[float64]string{
		0: "0", 0.000123456: "0.0001235", -1.5: "-1.500", 999.99: "1,000", -123456: "-123,456", 1e100: "1.000e+100",
		5832e6: "5,832,000,000", 0.00002: "0.00002000", 3e-9: "3.000e-09", math.Inf(1): "–",
	} {
		if got := Number(v); got != want {
			t.Errorf("Number(%v) = %s, want %s", v, got, want)
		}
	}
}

func TestEstimates(t *testing.T) {
	for want, row := range map[string][]stats.Interval{
		"1.423|1.184 to 1.661|0.3717|0.1913 to 0.5522":                    {{Mean: 1.4226, Low: 1.184, High: 1.661}, {Mean: 0.3717, Low: 0.1913, High: 0.5522}},
		"100.030|100.025 to 100.036":                                      {{Mean: 100.03, Low: 100.025, High: 100.036}},
		"100.030|100.030 to 100.030|0.01500|0.01500 to 0.01500":           {stats.Around(100.03, 0), stats.Around(0.015, 0)},
		"2.00000|0.00002 to 4.00000":                                      {{Mean: 2, Low: 0.00002, High: 4}},
		"-3,394,582|-9,000,000 to 5,832,000,000":                          {{Mean: -3394582, Low: -9e6, High: 5832e6}},
		"2.00e+14|1.00e+14 to 3.000e+15|5.000e+00|4.000e+00 to 6.000e+00": {{Mean: 2e14, Low: 1e14, High: 3e15}, stats.Around(5, 1)},
		"0.5670|–": {stats.Unbounded(0.567)},
	} {
		if got := strings.Join(Estimates(row...), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		axis      Axis
		low, high float64
		want      string
	}{
		{Axis{}, 0, 20000, "0 5,000 10,000 15,000 20,000"},
		{Axis{}, 0, 2e9, "0 500M 1bn 1.5bn 2bn"},
		{Axis{}, -0.11, 0.31, "-0.1 0 0.1 0.2 0.3"},
		{Axis{Percent: true}, 0, 1, "0% 20% 40% 60% 80% 100%"},
		{Axis{Log: true}, -2, 1.5, "0.01 0.1 1 10"},
		{Axis{Log: true}, 0.1, 1.4, "2 5 10 20"},
		{Axis{Log: true}, -100, 100, "1e-100 1e-50 1 1e+50 1e+100"},
	} {
		var labels []string
		for _, tick := range c.axis.ticks(c.low, c.high) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const name = `<b id="x">&`
	xs := []float64{1, 2}
	var page strings.Builder
	err := Page{name, name, []string{name}, []Section{{
		Title: name, Text: name, Warnings: []string{name}, Terms: []Term{{name, name}},
		Table: Table{Header: []string{name, name}, Rows: [][]string{{name, name}}, Tones: []Tone{Good}},
		Charts: []Chart{
			Lines{Title: name, Caption: name, X: Axis{Label: name}, Y: Axis{Label: name}, Series: []Series{{Name: name, X: xs, Y: xs}}},
			Shares{Title: name, Caption: name, XLabel: name, X: xs, Parts: []Part{{Name: name, Shares: []float64{1, 1}}}},
			Intervals{name, name, Axis{Label: name}, []Interval{{name, 1, 0, 2, Good}}, nil},
		},
	}}}.Write(&page)
	if err != nil {
		t.Fatal(err)
	}
	for _, unwanted := range []string{"<b ", "<script", "src=", "ZgotmplZ"} {
		if strings.Contains(page.String(), unwanted) {
			t.Errorf("the page holds %s", unwanted)
		}
	}
}

func TestAwkwardDataDraws(t *testing.T) {
	charts := []Chart{Lines{}, Shares{}, Intervals{Rows: []Interval{{}}}}
	for _, values := range [][]float64{{0}, {5, 5}, {math.NaN(), math.Inf(1)}, {-1, 0, 1}, {1e-300, 1e200}, {1e100, 1e100 + 1e85}} {
		for _, axis := range []Axis{{}, {Log: true}} {
			charts = append(charts,
				Lines{X: axis, Y: axis, Series: []Series{{X: values, Y: values, Low: values, High: values, Points: true}}},
				Intervals{X: axis, Rows: []Interval{{"a", values[0], slices.Min(values), slices.Max(values), Good}}, Reference: &values[0]})
		}
	}
	for _, chart := range charts {
		_, rest, _ := strings.Cut(html(t, chart), "<svg")
		svg, _, _ := strings.Cut(rest, "</svg>")
		if strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
			t.Errorf("%+v has coordinates that are not numbers", chart)
		}
		decoder := xml.NewDecoder(strings.NewReader("<svg" + svg + "</svg>"))
		var err error
		for err == nil {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Errorf("%+v: %v", chart, err)
		}
	}
}

func TestMismatchedSeriesWritesNothing(t *testing.T) {
	var page strings.Builder
	err := Page{Sections: []Section{{Charts: []Chart{Lines{Series: []Series{{Name: "short", X: []float64{1}}}}}}}}.Write(&page)
	if err == nil || !strings.Contains(err.Error(), "short") || page.Len() > 0 {
		t.Errorf("got error %v and %d bytes", err, page.Len())
	}
}
