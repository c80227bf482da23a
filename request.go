package ballast

import (
	"sync"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/learner"
)

// request is the reusable working space of one call to a Bandit.
type request struct {
	context []feature.Item
	actions []learner.Action
	scorer  learner.Scorer

	contextBuilder, actionBuilder feature.Builder
	actionItems                   []feature.Item
	offered                       feature.Size
}

var requests = sync.Pool{New: func() any { return new(request) }}

func newRequest() *request {
	r, _ := requests.Get().(*request)
	r.actions, r.actionItems, r.offered = r.actions[:0], r.actionItems[:0], feature.Size{}
	return r
}

func (r *request) release() {
	if len(r.context)+r.offered.Values <= feature.MaxPooled {
		requests.Put(r)
	}
}

func (r *request) setContext(rules *Rules, context Context) (err error) {
	if r.context, err = rules.Flatten(&r.contextBuilder, context); err != nil {
		return contextError(err)
	}
	return nil
}

func (r *request) addAction(action Action) error {
	start := len(r.actionItems)
	if len(action.Features) > 0 {
		items, err := r.actionBuilder.Flatten(action.Features)
		if err != nil {
			return err
		}
		if err := r.offered.AddAction(r.actionBuilder.Size()); err != nil {
			return err
		}
		if start+len(items) > cap(r.actionItems) { // the earlier actions keep the old array, so copy nothing
			start, r.actionItems = 0, make([]feature.Item, 0, cap(r.actionItems)*3/2+len(items))
		}
		r.actionItems = append(r.actionItems, items...)
	}
	r.actions = append(r.actions, learner.Action{ID: action.ID, Features: r.actionItems[start:]})
	return nil
}
