package modelfile

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

// nested is larger than a buffer in each of its parts.
type nested struct {
	text         string
	outer, inner []float64
}

func newNested(numbers int) *nested {
	n := &nested{strings.Repeat("odd", bufferSize), make([]float64, numbers), make([]float64, numbers)}
	for i := range numbers {
		n.outer[i], n.inner[i] = float64(i), -float64(i)
	}
	return n
}

func (n *nested) code(c *Codec) {
	c.Section("outer", 1, func(c *Codec) {
		c.String(&n.text)
		c.Section("inner", 2, func(c *Codec) { c.Floats(&n.inner) })
		c.Floats(&n.outer)
	})
}

func TestAStreamHoldsWhatEncodeGives(t *testing.T) {
	want, header := newNested(bufferSize), Header{Policy: "p", Minimize: true}
	var written bytes.Buffer
	if err := Write(&written, header, want.code); err != nil || !bytes.Equal(written.Bytes(), Encode(header, want.code)) {
		t.Fatalf("the files differ: %v", err)
	}
	afterOther := strings.NewReader("x" + written.String())
	_, _ = afterOther.ReadByte()
	for name, r := range map[string]io.Reader{"seeking": afterOther, "not seeking": iotest.HalfReader(&written)} {
		file, err := Read(r)
		if err != nil {
			t.Fatal(name, err)
		}
		got := new(nested)
		if err := file.Decode(got.code); err != nil || file.Header != header || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the state differs: %v", name, err)
		}
	}
}

func TestWriteReportsItsWritersError(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	if err := Write(w, Header{}, newNested(bufferSize).code); !errors.Is(err, io.ErrClosedPipe) {
		t.Error(err)
	}
}

func TestWriteHoldsNoCopy(t *testing.T) {
	large := newNested(1 << 20) // 16 MiB
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := Write(io.Discard, Header{}, large.code)
	runtime.ReadMemStats(&after)
	if took := after.TotalAlloc - before.TotalAlloc; err != nil || took > 4<<20 {
		t.Errorf("allocated %d bytes: %v", took, err)
	}
}
