package modelfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

type state struct {
	name    string
	flag    bool
	numbers []float64
}

func (s *state) code(c *Codec) {
	c.String(&s.name)
	c.Bool(&s.flag)
	c.Floats(&s.numbers)
}

var sample = state{"größe", true, []float64{1.5, -1e100}}

func decode(data []byte) (read state, err error) {
	file, err := Read(bytes.NewReader(data))
	if err == nil {
		err = file.Decode(read.code)
	}
	return read, err
}

func TestRoundTrip(t *testing.T) {
	if got, err := decode(Encode(Header{}, sample.code)); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestEveryCutAndFlipIsDamage(t *testing.T) {
	data := Encode(Header{Policy: "p"}, sample.code)
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 4
		for _, damaged := range [][]byte{data[:i], flipped} {
			if _, err := decode(damaged); !errors.Is(err, ErrDamaged) {
				t.Fatalf("at byte %d: %v", i, err)
			}
		}
	}
}

func TestNewerVersionAsksForAnUpgrade(t *testing.T) {
	data := Encode(Header{}, sample.code)
	data = data[:len(data)-crc32.Size]
	data[len(magic)] = Version + 1
	data = binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
	if _, err := decode(data); err == nil || !strings.Contains(err.Error(), "upgrade Ballast") {
		t.Error(err)
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	path, full := filepath.Join(t.TempDir(), "model"), errors.New("disk full")
	for _, c := range []struct {
		text, want string
		err        error
	}{{"first", "first", nil}, {"half", "first", full}, {"second", "second", nil}} {
		err := WriteAtomic(path, func(w io.Writer) error {
			_, err := io.WriteString(w, c.text)
			return errors.Join(err, c.err)
		})
		got, _ := os.ReadFile(path)
		files, _ := os.ReadDir(filepath.Dir(path))
		if !errors.Is(err, c.err) || string(got) != c.want || len(files) != 1 {
			t.Errorf("after writing %q: %v, content %q, files %v", c.text, err, got, files)
		}
	}
}

func TestAPrivateFileIsNeverOpenToEveryone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no permission bits")
	}
	path := filepath.Join(t.TempDir(), "model")
	for _, c := range []struct{ before, after os.FileMode }{{0, 0o600}, {0o644, 0o600}, {0o400, 0o400}} {
		if c.before != 0 {
			if err := os.Chmod(path, c.before); err != nil {
				t.Fatal(err)
			}
		}
		if err := WritePrivate(path, func(io.Writer) error { return nil }); err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != c.after {
			t.Errorf("a file of mode %v became %v (%v), want %v", c.before, info, err, c.after)
		}
	}
}
