package logs

import (
	"encoding/binary"
	"math"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// maxItemBytes bounds the features that a Spool holds in memory. Later ones are
// written out with each event.
const maxItemBytes = 4 << 20

// itemTable numbers the features of a spool, so that a context is read back without
// being hashed and sorted again.
type itemTable struct {
	items   []feature.Item // their values mean nothing
	numbers map[uint64]int // from 1, by key
	bytes   int
}

// append writes each item as twice its number, plus 1 if a value other than 1
// follows. The number 0 is followed by the key and the names.
func (l *itemTable) append(record []byte, items []feature.Item) []byte {
	record = binary.AppendUvarint(record, uint64(len(items)))
	for i := range items {
		item := &items[i]
		code := 2 * uint64(l.numberOf(item))
		if item.Value == 1 {
			record = binary.AppendUvarint(record, code)
		} else {
			record = binary.LittleEndian.AppendUint64(binary.AppendUvarint(record, code+1), math.Float64bits(item.Value))
		}
		if code == 0 {
			record = appendText(appendText(binary.LittleEndian.AppendUint64(record, item.Key), item.Name), item.Category)
		}
	}
	return record
}

func (l *itemTable) numberOf(item *feature.Item) int {
	const overhead = 80
	if number := l.numbers[item.Key]; number > 0 {
		if held := &l.items[number-1]; held.Name == item.Name && held.Category == item.Category {
			return number
		}
		return 0
	}
	if l.bytes > maxItemBytes {
		return 0
	}
	if l.numbers == nil {
		l.numbers = map[uint64]int{}
	}
	l.items, l.bytes = append(l.items, *item), l.bytes+overhead+len(item.Name)+len(item.Category)
	l.numbers[item.Key] = len(l.items)
	return len(l.items)
}

func (l *itemTable) read(r fields) *feature.Set {
	items := make([]feature.Item, r.whole())
	for i := range items {
		code, value := r.whole(), 1.0
		if code%2 == 1 {
			value = math.Float64frombits(r.word())
		}
		if code < 2 {
			items[i] = feature.Item{Key: r.word(), Name: string(r.text()), Category: string(r.text())}
		} else {
			items[i] = l.items[code/2-1]
		}
		items[i].Value = value
	}
	return feature.SetOf(items)
}

func (f *fields) word() uint64 {
	value := binary.LittleEndian.Uint64(*f)
	*f = (*f)[8:]
	return value
}
