package dashboard

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-bandits/ballast/internal/service/digest"
)

// bandEnds reads the id of a band of amounts: "10 to 12.5", or one amount.
func bandEnds(id string) (low, high string) {
	low, high, _ = strings.Cut(id, " to ")
	return low, cmp.Or(high, low)
}

// holds reports whether a band has an amount. A band's upper end is the next one's.
func holds(band digest.Action, amount float64) bool {
	from, to := bandEnds(band.Name)
	low, notLow := strconv.ParseFloat(from, 64)
	high, notHigh := strconv.ParseFloat(to, 64)
	return notLow == nil && notHigh == nil && (amount == low || amount > low && amount < high)
}

// bandOf returns the band of an amount that was most on offer, since ranges of
// other sizes have other bands.
func bandOf(actions []digest.Action, text string) (band digest.Action, ok bool) {
	amount, err := strconv.ParseFloat(text, 64)
	for _, a := range actions {
		if err == nil && holds(a, amount) && (!ok || band.Retired && !a.Retired || band.Retired == a.Retired && a.OnOffer > band.OnOffer) {
			band, ok = a, true
		}
	}
	return band, ok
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
