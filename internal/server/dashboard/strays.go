package dashboard

import (
	"strings"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
)

// Rewards that go astray raise a warning if they are this share of the latest,
// until good ones have come and they have stayed away for strayMemory.
const strayShare, strayMemory = 0.05, time.Hour

// checkStrays looks at what became of the latest rewards, by their letters in
// [service.Status].
func (i *inspection) checkStrays() {
	latest := some(len(i.RecentRewards), "reward")
	strays := func(fate byte, last time.Time) (n int, many bool) {
		n = strings.Count(i.RecentRewards, string(fate))
		mended := i.clock.now.Sub(last) > strayMemory && i.LastReward.After(last)
		return n, n > 0 && float64(n) >= strayShare*float64(len(i.RecentRewards)) && !mended
	}
	if n, many := strays('u', i.LastUnknown); many {
		title := "Rewards name unknown decisions"
		if i.Rewards+i.Late == 0 {
			title = "Rewards never match a decision"
		}
		i.warn(title, "%s of the latest %s named a decision or unit that this bandit does not have, the last %s. "+
			"Send the id that the decision was answered with, to the same bandit, after that answer.", count(n), latest, i.clock.Ago(i.LastUnknown))
	}
	if n, many := strays('l', i.LastLate); many && i.LateRewards != service.LateLearn {
		i.warn("Rewards arrive too late", "%s of the latest %s came after their windows had closed, the last %s. "+
			`They are kept but not learned: raise reward_window, or set late_rewards to "learn".`,
			count(n), latest, i.clock.Ago(i.LastLate))
	}
	if n, many := strays('x', i.LastIgnored); many && i.Aggregate == service.AggregateFirst {
		i.warn("Further rewards are ignored", "%s of the latest %s came for a decision that already had one, the last %s. "+
			`Only the first counts: to count second orders and refunds, set aggregate to "sum".`, count(n), latest, i.clock.Ago(i.LastIgnored))
	}
}
