package design

import "errors"

// MaxHistory is the most bytes of samples that a policy keeps. It is half the
// limit on a model file, so whatever has been learned can be loaded again.
const MaxHistory = 512 << 20

// ErrHistoryFull refuses an outcome past MaxHistory.
var ErrHistoryFull = errors.New("the policy keeps every outcome and has reached the limit of 512 MiB: it can still decide, but to learn more start a new one")

// SampleBytes returns the size in a model file of a sample: a vector, its
// length and four more numbers.
func SampleBytes(vector []float64) int { return 8 * (len(vector) + 5) }
