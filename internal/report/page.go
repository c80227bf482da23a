// Package report presents results: as plain-text tables, and as one HTML page
// that needs no script, font or file from anywhere else.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"

	"gonum.org/v1/plot/vg"
)

// Page is a whole report. All of its strings are plain text.
type Page struct {
	Title    string
	Subtitle string
	// Answer opens the page: a paragraph, and then any that qualify it.
	Answer   []string
	Sections []Section
}

// Section is a heading and what stands under it, in this order. Any part may
// be left out.
type Section struct {
	Title    string
	Text     string
	Warnings []string
	Table    Table
	Charts   []Chart // two to a row, where there is room
	Terms    []Term
}

// Term is a word that a page uses and its meaning, or a setting and its value.
type Term struct{ Name, Meaning string }

// Chart is [Lines], [Shares] or [Intervals].
type Chart interface {
	figure(size) (Figure, error)
}

// size is that of a chart. A height of 0 is the one that suits it.
type size struct{ width, height vg.Length }

// Draw draws [Lines] or [Shares] for another page than a [Page], so that its text is easy
// to read when it is shown at the given size in pixels.
func Draw(c Chart, width, height int) (Figure, error) {
	const pixel = 0.8
	return c.figure(size{pixel * vg.Length(width), pixel * vg.Length(height)})
}

// Figure is a drawn chart. Its words are HTML rather than SVG, so that they wrap.
type Figure struct {
	Title   string
	Caption string
	SVG     template.HTML
	Legend  []LegendEntry
	Bars    *Bars // in place of SVG, for [Intervals]
}

// LegendEntry names a curve or a layer.
type LegendEntry struct {
	Name   string
	Color  string
	Dashed bool
}

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// Write writes the page as HTML. If a chart cannot be drawn it writes nothing.
func (p Page) Write(w io.Writer) error {
	figure := func(c Chart) (Figure, error) { return c.figure(size{width: chartWidth}) }
	style := func() template.CSS { return template.CSS(pageStyle) } //nolint:gosec // it is our own file
	page, err := template.New("page").Funcs(template.FuncMap{"figure": figure, "style": style}).Parse(pageSource)
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := page.Execute(&html, p); err != nil {
		return fmt.Errorf("drawing the report: %w", err)
	}
	_, err = html.WriteTo(w)
	return err
}
