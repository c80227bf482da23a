package logs

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/ballast-bandits/ballast/internal/logs/source"
	"github.com/ballast-bandits/ballast/internal/logs/vw"
)

// The formats that are read. CSV covers every separator.
const (
	formatCSV       = "csv"
	formatJSONLines = "jsonl"
	formatParquet   = "parquet"
	formatCB        = "cb"     // Vowpal Wabbit text, one line for each event
	formatADF       = "cb_adf" // Vowpal Wabbit text, one line for each action
	formatDSJSON    = "dsjson"
)

// Formats lists the values of Options.Format.
var Formats = []string{formatCSV, formatJSONLines, formatParquet, formatCB, formatADF, formatDSJSON}

var (
	dsjsonKey = regexp.MustCompile(`"(_label_(?i:cost)|_labelIndex|_multi|_slots|_label_ca)"\s*:`)
	ownKey    = regexp.MustCompile(`(?i)"(actions|context)"\s*:`)
)

// detectFormat tells the format from a file's first lines, and from its name
// where they leave a doubt.
func detectFormat(s *source.Source) (string, error) {
	if s.Sample == nil {
		return formatParquet, nil
	}
	extension := source.Extension(s.Name)
	seen := 0
	for line := range bytes.Lines(s.Sample) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		seen++
		switch {
		case seen == 1 && (string(line) == "[" || bytes.HasPrefix(line, []byte("[{"))):
			return "", errors.New("it is one JSON array: write one object a line, as `jq -c '.[]'` does")
		case seen == 1 && string(line) == "{":
			return "", errors.New("its JSON is spread over several lines: write one object a line, as `jq -c .` does")
		case line[0] == '{':
			return detectJSON(s.Sample), nil
		case extension == ".csv" || extension == ".tsv":
			return formatCSV, nil
		case extension == ".vw" || seen == 1 && vw.LooksLikeText(line):
			if vw.IsMultiLine(s.Sample) {
				return formatADF, nil
			}
			return formatCB, nil
		case seen == 10:
			return formatCSV, nil
		}
	}
	return formatCSV, nil
}

// detectJSON goes by the first line that has a key of either format. DSJSON may
// start with others, such as rewards for the events of an earlier file.
func detectJSON(sample []byte) string {
	for line := range bytes.Lines(sample) {
		if dsjsonKey.Match(line) {
			return formatDSJSON
		}
		if ownKey.Match(line) {
			break
		}
	}
	return formatJSONLines
}
