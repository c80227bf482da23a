package drift

import (
	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/modelfile"
)

// page is Page's two-sided CUSUM test, on values of deviation 1.
type page struct{ rise, fall float64 }

func (p *page) add(z float64) {
	z = running.Clip(z, pageStep)
	p.rise, p.fall = max(p.rise+z-pageSlack, 0), max(p.fall-z-pageSlack, 0)
}

func (p *page) height() float64 { return max(p.rise, p.fall) }

func (p *page) code(c *modelfile.Codec) { c.Float(&p.rise, &p.fall) }

// inquiry is Page's test on all actions together. One action can only raise a
// suspicion, and the others must then bear it out.
type inquiry struct {
	page
	leader uint64 // the action that raised it
	events int    // since then, or 0 for none
}

type verdict int

const (
	undecided verdict = iota
	dismissed
	confirmed
)

func (q *inquiry) add(z float64, identity uint64) verdict {
	if q.events == 0 {
		if q.page.add(z); q.height() >= inquiryOpens {
			q.leader, q.events = identity, 1
		}
		return undecided
	}
	if q.events++; identity != q.leader || identity == encode.Anonymous {
		q.page.add(z)
	}
	result := dismissed
	switch height := q.height(); {
	case height >= inquiryAlarm:
		result = confirmed
	case height >= inquiryOpens/2 && q.events < inquiryEvents:
		return undecided
	}
	q.page, q.events = page{}, 0
	return result
}

func (q *inquiry) code(c *modelfile.Codec) {
	q.page.code(c)
	c.Uint64(&q.leader)
	c.Int(&q.events)
}
