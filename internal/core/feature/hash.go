package feature

// A key is the 64-bit FNV-1a hash of a label's bytes, passed through Mix.
const (
	fnvOffset = 14695981039346656037
	fnvPrime  = 1099511628211
)

// Hash returns the key of a label such as "age" or "country=DE".
func Hash(label string) uint64 { return Mix(extend(fnvOffset, label)) }

func categoryKey(name, category string) uint64 {
	return Mix(extend(extend(extend(fnvOffset, name), "="), category))
}

// Mix is SplitMix64's finaliser: a bijection in which every bit of x reaches
// every bit of the result.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Cross returns the key of the product of two features. Order matters.
func Cross(a, b uint64) uint64 { return Mix(a*fnvPrime + b) }

func extend[T string | []byte](state uint64, text T) uint64 {
	for i := range len(text) {
		state = (state ^ uint64(text[i])) * fnvPrime
	}
	return state
}
