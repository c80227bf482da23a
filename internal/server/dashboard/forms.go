package dashboard

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// bandEnds reads the id of a band of amounts: "10 to 12.5", or one amount.
func bandEnds(id string) (low, high string) {
	low, high, _ = strings.Cut(id, " to ")
	return low, cmp.Or(high, low)
}

// byAmount orders the rows of bands from the lowest amount up.
func byAmount(a, b actionRow) int {
	lowest := func(r actionRow) float64 {
		low, _ := bandEnds(r.Name)
		amount, _ := strconv.ParseFloat(low, 64) // 0 for an action that is no band
		return amount
	}
	return cmp.Compare(lowest(a), lowest(b))
}

// bandLayers joins neighbouring bands, so that the chart has a colour for all.
func bandLayers(rows []actionRow) (layers []layer) {
	for run := range slices.Chunk(rows, (len(rows)+maxLayers-1)/maxLayers) {
		name := run[0].Name
		if len(run) > 1 {
			low, _ := bandEnds(name)
			_, high := bandEnds(run[len(run)-1].Name)
			name = low + " to " + high
		}
		layers = append(layers, layer{ends(name), run})
	}
	return layers
}
