package logs

import (
	"strings"
	"testing"
)

func TestALineThatExpandsPastALimitIsRefused(t *testing.T) {
	long := strings.Repeat("k", 100_000)
	jsonLine := func(context string) string {
		return `{"context":{` + context + `},"actions":["a"],"chosen":0,"probability":1,"reward":1}`
	}
	for name, text := range map[string]string{
		"numbers in JSON":  jsonLine(`"` + long + `":[` + strings.Repeat("1,", 20_000) + `1]`),
		"tags in JSON":     jsonLine(strings.Repeat(`"k":"v",`, 200_000) + `"k":"v"`),
		"numbers in VW":    "1:0:0.5 |" + long + strings.Repeat(" a", 20_000),
		"categories in VW": "1:0:0.5 |" + long + strings.Repeat(" a:b", 20_000),
		"missing in VW":    "1:0:0.5 |" + long + strings.Repeat(" a:nan", 20_000),
		"DSJSON": `{"_label_cost":-2,"_label_probability":1,"_labelIndex":0,"a":[1],"c":{"` + long + `":[` + strings.Repeat("1,", 20_000) +
			`1],"_multi":[{"_tag":"tea"}]},"p":[1]}`,
	} {
		if _, _, err := readEvents(t, text+"\n", Options{}); err == nil || !strings.Contains(err.Error(), "than the limit") {
			t.Errorf("%s: got %.300v", name, err)
		}
	}
}
