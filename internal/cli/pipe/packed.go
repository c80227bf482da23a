package pipe

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

var errPacked = errors.New("the packed numbers do not match their names")

// pack writes little-endian doubles, which JSON carries as base64. Python takes
// longer to write or read numbers in decimal than the model takes to decide.
func pack(numbers []float64) []byte {
	packed := make([]byte, 0, 8*len(numbers))
	for _, number := range numbers {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(number))
	}
	return packed
}

// packedFeatures reads a context in three parts: the names of its numbers, those
// numbers packed, and an object with its other features.
func (p *parser) packedFeatures() *feature.Set {
	p.builder.Reset()
	var names []string
	part := 0
	p.Array(func() {
		part++
		switch part {
		case 1:
			names = p.names.read(p, p.texts)
		case 2:
			p.Fail(p.addPacked(names, p.Text()))
		default:
			p.addFeatures()
		}
	})
	return p.builder.Set()
}

func (p *parser) texts() (texts []string) {
	p.Array(func() { texts = append(texts, string(p.Text())) })
	return texts
}

func (p *parser) addPacked(names []string, text []byte) (err error) {
	p.packed, err = base64.StdEncoding.AppendDecode(p.packed[:0], text)
	if err != nil || len(p.packed) != 8*len(names) {
		return errPacked
	}
	for i := 0; i < len(names) && err == nil; i++ {
		if value := math.Float64frombits(binary.LittleEndian.Uint64(p.packed[8*i:])); !math.IsNaN(value) { // NaN is missing
			err = p.builder.Number(names[i], value)
		}
	}
	return err
}
