// Package kernel holds the default policy's hot loops. Each has an AVX2 form,
// chosen at run time, and a Go twin, which the purego build tag forces. The two
// differ only in rounding.
//
// The length of x is a multiple of 4 (see Pad), and sets all other sizes. A
// matrix is square and row-major.
package kernel

const lanes = 4

// Pad rounds n up to a whole number of vector registers.
func Pad(n int) int { return (n + lanes - 1) / lanes * lanes }

// Dot returns xᵀy.
func Dot(x, y []float64) float64 {
	if hasAVX2 {
		return dotAVX2(x, y[:len(x)])
	}
	return dotGo(x, y)
}

// AddScaled adds scale·x to dst.
func AddScaled(dst, x []float64, scale float64) {
	if hasAVX2 {
		addScaledAVX2(dst[:len(x)], x, scale)
	} else {
		addScaledGo(dst, x, scale)
	}
}

// MulVec sets dst, which must not overlap x, to mᵀx. Zeros in x cost nothing.
func MulVec(dst, m, x []float64) {
	if hasAVX2 {
		mulVecAVX2(dst[:len(x)], m[:len(x)*len(x)], x)
	} else {
		mulVecGo(dst, m, x)
	}
}

// RankOne adds scale·xxᵀ to m. Zeros in x cost nothing.
func RankOne(m, x []float64, scale float64) {
	if hasAVX2 {
		rankOneAVX2(m[:len(x)*len(x)], x, scale)
	} else {
		rankOneGo(m, x, scale)
	}
}
