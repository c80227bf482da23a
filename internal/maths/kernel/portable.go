package kernel

func dotGo(x, y []float64) float64 {
	y = y[:len(x)]
	sum := 0.0
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func addScaledGo(dst, x []float64, scale float64) {
	dst = dst[:len(x)]
	for i, v := range x {
		dst[i] += scale * v
	}
}

func mulVecGo(dst, m, x []float64) {
	n := len(x)
	clear(dst[:n])
	for i, v := range x {
		if v != 0 {
			addScaledGo(dst, m[i*n:(i+1)*n], v)
		}
	}
}

func rankOneGo(m, x []float64, scale float64) {
	n := len(x)
	for i, v := range x {
		if v != 0 {
			addScaledGo(m[i*n:(i+1)*n], x, scale*v)
		}
	}
}
