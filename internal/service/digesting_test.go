package service_test

import (
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
)

func TestARollbackPastEverySoundDigestStartsTheFiguresAfresh(t *testing.T) {
	onEach(t, `{"default_reward":0,"retention":"1h"}`, func(r replica) {
		library := r.newBandit(ballast.Options{Seed: 1})
		r.teach(library, 1, 30)
		r.model()
		r = r.restart()
		r.pass(2 * time.Hour)
		r.await("pruning", func() bool { return r.status().Oldest == 32 })
		r.awaitSift(library, 1) // which would write over the damage
		r.teach(library, 2, 20)
		r.flipBit("snapshots", 31, digestPart)

		_, err := r.Rollback(r.Context(), "shop", service.Point{Sequence: 41})
		r.ok(err)
		r.teach(library, 3, 5)
		r.counts(map[string]float64{"learned": 45, "undone": 10, "lost": 0, "log_lag": 0})
		r.ReadDigest("shop", func(d *digest.Digest) {
			r.same("the decisions in the figures", d.Latest(0, time.Time{}).Findings(false).Decisions, 5)
		})
	})
}
