package logs

import (
	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs/jsonscan"
	"github.com/ballast-bandits/ballast/internal/logs/vw"
)

// A live request goes through the same code as its line in a log, so that a
// model trained on the one knows the features of the other.

// ParseValue is [jsonscan.ParseValue].
func ParseValue(data []byte) (any, error) { return jsonscan.ParseValue(data) }

// PersonalizerFeatures is [vw.PersonalizerFeatures].
func PersonalizerFeatures(objects []map[string]any) (ballast.Features, error) {
	return vw.PersonalizerFeatures(objects)
}
