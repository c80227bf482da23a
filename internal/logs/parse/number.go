package parse

import (
	"errors"
	"strconv"
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// Float reads a decimal number, which is infinite if it overflows. Up to
// 15 digits need just one division, which is exact, and much quicker than the
// general method.
func Float[T string | []byte](text T) (float64, bool) {
	var mantissa int64
	digits, point, sign, short := 0, -1, 1.0, true
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' <= 9:
			mantissa = mantissa*10 + int64(c-'0')
			digits++
		case c == '.' && point < 0:
			point = digits
		case c == '-' && i == 0:
			sign = -1
		case c == 'e' || c == 'E' || c == '+' || c == '-':
			short = false
		default:
			return 0, false
		}
	}
	switch {
	case digits == 0:
		return 0, false
	case !short || digits >= len(powersOfTen):
		value, err := strconv.ParseFloat(string(text), 64)
		return value, err == nil || errors.Is(err, strconv.ErrRange)
	case point < 0:
		point = digits
	}
	return sign * float64(mantissa) / powersOfTen[digits-point], true
}
