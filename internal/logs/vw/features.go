package vw

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

var endsName = [256]bool{' ': true, '\t': true, ':': true}

// nextWord splits off the first word of text.
func nextWord(text []byte) (word, rest []byte) {
	start := 0
	for start < len(text) && isBlank(text[start]) {
		start++
	}
	end := start
	for end < len(text) && !isBlank(text[end]) {
		end++
	}
	return text[start:end], text[end:]
}

// features adds the namespaces that follow a line's first bar.
func (v *Text) features(b *feature.Builder, text []byte) error {
	v.names.Reset()
	v.names.Grow(len(text))
	for section := range bytes.SplitSeq(text, []byte("|")) {
		namespace, scale := "", 1.0
		if len(section) > 0 && !isBlank(section[0]) {
			var word []byte
			word, section = nextWord(section)
			name, factor, scaled := bytes.Cut(word, []byte(":"))
			namespace = b.Join("", name)
			if scaled {
				scale, scaled = parse.Float(factor)
				if !scaled {
					return fmt.Errorf("the scale of the namespace %s is not a number: a feature needs a space after the bar", parse.Quote(word))
				}
			}
		}
		if err := v.namespace(b, namespace, scale, section); err != nil {
			return err
		}
	}
	return nil
}

func (v *Text) namespace(b *feature.Builder, namespace string, scale float64, text []byte) error {
	// Names without a namespace are all cut from one copy of the text.
	position, whole := 0, ""
	if namespace == "" {
		whole = v.join("", text)
	}
	for len(text) > 0 {
		if isBlank(text[0]) {
			text = text[1:]
			continue
		}
		end := 0
		for end < len(text) && !endsName[text[end]] {
			end++
		}
		var full string
		switch {
		case end == 0:
			full = v.join(namespace, []byte(strconv.Itoa(position)))
			position++
		case namespace == "":
			full = whole[len(whole)-len(text):][:end]
		default:
			full = v.join(namespace, text[:end])
		}
		written, value, isNumber := text[:0], 1.0, true
		text = text[end:]
		if len(text) > 0 && text[0] == ':' {
			written, text = nextWord(text)
			written = written[1:]
			value, isNumber = parse.Float(written)
		}
		var err error
		switch {
		case isNumber:
			err = b.Number(full, value*scale)
		case len(written) == 0, bytes.EqualFold(written, []byte("nan")): // missing
			err = b.Add(full, nil)
		case bytes.EqualFold(bytes.TrimLeft(written, "+-"), []byte("inf")):
			err = fmt.Errorf("feature %q is infinite", full)
		case scale == 1:
			v.warnIfNumber(full, written)
			b.Category(full, parse.Intern(&v.texts, written))
			err = b.Size().Check()
		default:
			err = b.Number(full+"="+string(written), scale)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// warnIfNumber warns, once for a file, of a value such as "2,5" or "3kg".
func (v *Text) warnIfNumber(name string, value []byte) {
	if digits := bytes.TrimPrefix(value, []byte("-")); !v.warnedOfValue && len(digits) > 0 && digits[0]-'0' <= 9 {
		v.warnedOfValue = true
		v.notes.Add("On line %d, the value %s of %s is not a number, so it is a category. Vowpal Wabbit finds it malformed: write a category as name=value.",
			v.lines.Last(), parse.Quote(value), parse.Quote(name))
	}
}

// join returns "namespace.name" as part of one string for the whole line. With
// a wide vocabulary that is quicker than looking the name up.
func (v *Text) join(namespace string, name []byte) string {
	start := v.names.Len()
	if namespace != "" {
		v.names.WriteString(namespace)
		v.names.WriteByte('.')
	}
	v.names.Write(name)
	return v.names.String()[start:]
}
