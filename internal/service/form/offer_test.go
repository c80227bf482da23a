package form

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

func TestAContextIsReadAsTheLibraryReadsIt(t *testing.T) {
	for text, flat := range map[string]bool{
		`{}`: true, `{ "a" : -1.5e3 , "\u00e9":"x\ny", "":"", "b=c":1, "b":"c" }`: true,
		`{"a":1,"a":2}`: false, `{"a":"x","\u0061":"y"}`: false, `{"a":1,"b":true}`: false, `{"a":{"b":1}}`: false, `null`: false,
	} {
		var values ballast.Features
		if err := json.Unmarshal([]byte(text), &values); err != nil {
			t.Fatal(err)
		}
		want, _ := feature.Freeze(values)
		got, err := ParseContext([]byte(text))
		if _, gaveUp := freezeFlat([]byte(text)); err != nil || !slices.Equal(got.Items(), want.Items()) || flat != (gaveUp == nil) {
			t.Errorf("%s: got %v, want %v: %v, %v", text, got.Items(), want.Items(), err, gaveUp)
		}
	}
}
