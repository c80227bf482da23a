package form

import (
	"testing"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

// These rows are as schema 2 wrote them, with no form.
func TestAnOlderRowsFormIsToldByWhatItHolds(t *testing.T) {
	slate := store.Join{Total: store.Total{Slate: []byte(`{"slate":[{"index":1,"probability":0.5},{"index":0,"probability":1}]}`)}}
	for _, c := range []struct {
		row    store.Decision
		form   store.Form
		action string
	}{
		{store.Decision{Actions: []byte(`["a","b"]`), Chosen: 1}, store.ListForm, "b"},
		{store.Decision{Join: slate, Actions: []byte(`["a","b"]`), Chosen: 1}, store.SlateForm, "b"},
		{store.Decision{Actions: []byte(`{"low":0,"high":2,"step":1,"amount":2,"probability":0.25}`), Chosen: 2}, store.RangeForm, "2"},
	} {
		d, err := Decode(&c.row)
		if err != nil {
			t.Fatal(err)
		}
		a := d.Answer()
		if Of(&c.row) != c.form || a.Action.ID != c.action || (a.Slate != nil) != (c.form == store.SlateForm) || (a.Amount != nil) != (c.form == store.RangeForm) {
			t.Errorf("%s has form %d, and the answer %+v", c.row.Actions, Of(&c.row), a)
		}
	}
}
