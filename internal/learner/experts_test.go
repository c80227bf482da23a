package learner

import (
	"fmt"
	"testing"

	"github.com/ballast-bandits/ballast/internal/learner/expert"
	"github.com/ballast-bandits/ballast/internal/learner/expert/experttest"
)

func TestEveryExpertPassesTheSuite(t *testing.T) {
	for i, e := range newExperts() {
		t.Run(fmt.Sprintf("%T", e), func(t *testing.T) {
			experttest.Run(t, func() expert.Expert { return newExperts()[i] })
		})
	}
}
