package logs

import (
	"fmt"
	"io"

	"github.com/ballast-bandits/ballast/internal/logs/source"
)

// ReadDocument returns the whole text of a file of at most 16 MiB, or of stdin
// for "-", decompressed and in UTF-8.
func ReadDocument(path string, stdin io.Reader) ([]byte, error) {
	s, err := source.Open(path, stdin)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	text, err := io.ReadAll(io.LimitReader(s, source.MaxLine+1))
	if len(text) > source.MaxLine {
		err = source.ErrLongLine
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name, source.Failure(err))
	}
	return text, nil
}
