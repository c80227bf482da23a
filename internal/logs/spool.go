package logs

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/extsort"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// maxSpoolActionBytes bounds the actions that a Spool holds in memory, counted
// as JSON. Later ones are written out with each event.
const maxSpoolActionBytes = 1 << 20

// runSize is how many bytes of records are sorted in memory at a time.
const runSize = 16 << 20

// Spool holds events, in a temporary file if there are many, to play them again.
type Spool struct {
	sorter  *extsort.Sorter
	shuffle bool
	seed    uint64
	count   int
	record  []byte
	builder feature.Builder
	items   itemTable

	actions     []ballast.Action
	numbers     map[parse.ActionIdentity]int // positions in actions
	actionBytes int
	lastOffer   []ballast.Action
	lastEncoded []byte
	offers      parse.Cache[[]ballast.Action]
}

// NewSpool returns a spool that keeps the events' order.
func NewSpool() *Spool {
	return &Spool{sorter: extsort.New(runSize), numbers: map[parse.ActionIdentity]int{}}
}

// NewShuffledSpool returns a spool that plays events in a random order, but
// those of a cluster one after another.
func NewShuffledSpool(seed uint64) *Spool {
	s := NewSpool()
	s.shuffle, s.seed = true, feature.Mix(seed)
	return s
}

// Len counts the events.
func (s *Spool) Len() int { return s.count }

// Close frees the temporary file.
func (s *Spool) Close() error { return s.sorter.Close() }

// Add takes in an event.
func (s *Spool) Add(e *Event) error {
	s.count++
	key := uint64(s.count)
	if s.shuffle {
		key = feature.Cross(s.seed, cmp.Or(e.Cluster, key))
	}
	variance := -1.0
	if e.Variance != nil {
		variance = *e.Variance
	}
	r := binary.AppendUvarint(binary.AppendUvarint(s.record[:0], uint64(e.Line)), e.Cluster)
	r = appendFloat(appendFloat(appendFloat(appendFloat(r, e.Reward), e.Probability), e.Weight), variance)
	offered := e.Actions
	if offered == nil {
		offered = []ballast.Action{e.Action}
		r = append(r, 0)
	} else {
		r = binary.AppendUvarint(r, uint64(e.Chosen+1))
	}
	if err := s.encodeOffer(offered); err != nil {
		return err
	}
	r = appendText(r, s.lastEncoded)
	r = binary.AppendUvarint(r, uint64(len(e.Aside)))
	for _, cell := range e.Aside {
		r = appendText(appendText(r, cell.Name), cell.Text)
	}
	s.record = s.items.append(r, e.Context.Items())
	return spoolFailure(s.sorter.Add(key, s.record))
}

func spoolFailure(err error) error {
	if err != nil {
		return fmt.Errorf("temporary file (TMPDIR sets its folder): %w", err)
	}
	return nil
}

// encodeOffer sets lastEncoded. An action is its number from 1, or 0 and its JSON.
func (s *Spool) encodeOffer(offered []ballast.Action) error {
	if slices.EqualFunc(offered, s.lastOffer, parse.SameAction) {
		return nil
	}
	s.lastOffer, s.lastEncoded = append(s.lastOffer[:0], offered...), s.lastEncoded[:0]
	for _, action := range offered {
		number, held := s.numbers[parse.IdentityOf(action)]
		if held {
			s.lastEncoded = binary.AppendUvarint(s.lastEncoded, uint64(number+1))
			continue
		}
		text, err := json.Marshal(action)
		if err != nil {
			return err
		}
		s.actionBytes += len(text)
		if s.actionBytes > maxSpoolActionBytes {
			s.lastEncoded = appendText(append(s.lastEncoded, 0), text)
			continue
		}
		s.numbers[parse.IdentityOf(action)], s.actions = len(s.actions), append(s.actions, action)
		s.lastEncoded = binary.AppendUvarint(s.lastEncoded, uint64(len(s.actions)))
	}
	return nil
}

// Each calls visit with every event, until it returns an error or false. The
// order is the same each time. No event may be added afterwards.
func (s *Spool) Each(visit func(Event) (more bool, err error)) (err error) {
	failure := s.sorter.Each(func(record []byte) (more bool) {
		var event Event
		if event, err = s.decode(record); err == nil {
			more, err = visit(event)
		}
		return more && err == nil
	})
	return cmp.Or(err, spoolFailure(failure))
}

func (s *Spool) decode(r fields) (e Event, err error) {
	e.Line, e.Cluster = int(r.whole()), r.whole()
	e.Reward, e.Probability, e.Weight = r.float(), r.float(), r.float()
	if variance := r.float(); variance >= 0 {
		e.Variance = new(variance)
	}
	chosen := int(r.whole()) - 1
	offered, err := s.decodeOffer(r.text())
	if err != nil {
		return Event{}, err
	}
	e.Action = offered[max(chosen, 0)]
	if chosen >= 0 {
		e.Actions, e.Chosen = offered, chosen
	}
	b := &s.builder
	for range r.whole() {
		e.Aside = append(e.Aside, Cell{Name: b.Join("", r.text()), Text: b.Join("", r.text())})
	}
	e.Context = s.items.read(r)
	return e, nil
}

func (s *Spool) decodeOffer(encoded []byte) ([]ballast.Action, error) {
	offered, ok := s.offers.Parsed[string(encoded)]
	if ok {
		return offered, nil
	}
	for r := fields(encoded); len(r) > 0; {
		if number := r.whole(); number > 0 {
			offered = append(offered, s.actions[number-1])
			continue
		}
		var action ballast.Action
		if err := json.Unmarshal(r.text(), &action); err != nil {
			return nil, err
		}
		offered = append(offered, action)
	}
	s.offers.Put(string(encoded), offered)
	return offered, nil
}

// appendFloat writes a number's bytes in reverse, so that round ones are short.
func appendFloat(record []byte, value float64) []byte {
	return binary.AppendUvarint(record, bits.ReverseBytes64(math.Float64bits(value)))
}

func appendText[T string | []byte](record []byte, text T) []byte {
	return append(binary.AppendUvarint(record, uint64(len(text))), text...)
}

// fields is the unread part of a record.
type fields []byte

func (f *fields) whole() uint64 {
	value, size := binary.Uvarint(*f)
	*f = (*f)[size:]
	return value
}

func (f *fields) float() float64 { return math.Float64frombits(bits.ReverseBytes64(f.whole())) }

func (f *fields) text() []byte {
	size := f.whole()
	text := (*f)[:size]
	*f = (*f)[size:]
	return text
}
