package decode_test

import (
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/server/decode"
	"github.com/ballast-bandits/ballast/internal/service"
)

func TestAnUnknownKeyIsAnsweredWithTheKnownOnes(t *testing.T) {
	for want, target := range map[string]any{"value, id, time, metrics, variance, slot": new(service.Reward), "id, unit, context, actions, scores, slots, range": new(service.Request)} {
		err := decode.JSON([]byte(`{"reward":1}`), target)
		if err == nil || !strings.HasSuffix(err.Error(), `unknown field "reward": the keys are `+want) {
			t.Errorf("%T: %v", target, err)
		}
	}
}
