package modelfile

import "math"

// Float32s codes an even number of values, two to a word, without their count.
// One that is not finite is damage.
func (c *Codec) Float32s(values []float32) {
	for i := 0; i < len(values); i += 2 {
		word := uint64(math.Float32bits(values[i])) | uint64(math.Float32bits(values[i+1]))<<32
		c.Uint64(&word)
		if c.Reading() {
			values[i], values[i+1] = math.Float32frombits(uint32(word)), math.Float32frombits(uint32(word>>32))
			c.Require(values[i]-values[i] == 0 && values[i+1]-values[i+1] == 0, "number")
		}
	}
}

// Int64 codes *v.
func (c *Codec) Int64(v *int64) {
	word := uint64(*v)
	c.Uint64(&word)
	if c.Reading() {
		*v = int64(word)
	}
}
