// Package encode turns features into the terms of the linear model. It keeps
// the vocabulary, standardises numbers, and gives the frequent terms places in
// a dense vector.
package encode

// Limits.
const (
	MaxSlots     = 64 // dense terms
	MaxVariables = 128

	maxWords      = 1 << 18
	maxCrosses    = 1 << 14 // products of one action's terms with the context's sparse ones
	maxCategories = 16      // that tell of a context's noise, or have recent levels
	maxCurved     = 2       // an action with more numbers than this gets no squares of them
)

// Scaling.
const (
	centreSample   = 16 // values that give the first centre
	spreadSample   = 32 // that give the first spread; past the first 16, only those off the centre
	knee           = 3  // deviations, past which a value is compressed
	largestFeature = 12
	normalMAD      = 0.6745
	squareScale    = 0.5 // of the square of an action's number: curves are less likely than slopes

	strayWindow = 48  // values; when most of so many are past the knee, the scale widens
	widenedTo   = 1.5 // deviations at which those values then lie
	narrowing   = 5   // a spread this many times what its values show is measured again
)

// Dense places.
const (
	frequentCount = 32
	frequentShare = 0.1  // of the events since the feature first came
	recentEvents  = 1000 // over which a term's claim to its place is judged
	evictionRatio = 4    // how much more frequent a term must be to take another's place

	// Where an event has more categories or words than this, a few of them in a
	// block would cost much time and explain little.
	widestPresences = 32

	newcomerEvents = 1000 // for which a feature that has come in every event since its first is new
)
