//go:build !amd64 || purego

package kernel

const hasAVX2 = false

// These are never called. They let kernel.go compile without the assembly.
func dotAVX2(_, _ []float64) float64                      { return 0 }
func addScaledAVX2(_, _ []float64, _ float64)             {}
func mulVecAVX2(_, _, _ []float64)                        {}
func rankOneAVX2(_, _ []float64, _ float64)               {}
func gatherAVX2(_ *Row, _ []Row, _ []Entry)               {}
func scatterAVX2(_ []Row, _ []Entry, _ *Row)              {}
func projectAVX2(_ []float32, _ []Row, _ []Entry, _ *Row) {}
func rectifyAVX2(_, _ *Row)                               {}
func gateAVX2(_, _, _ *Row)                               {}
func stepAVX2(_, _, _, _ *Row, _ *Pace)                   {}
