package personalizer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/service"
)

// RankRequest asks which action to show.
type RankRequest struct {
	ContextFeatures json.RawMessage  `json:"contextFeatures"`
	Actions         []RankableAction `json:"actions"`
	ExcludedActions []string         `json:"excludedActions"`
	EventID         string           `json:"eventId"`
	DeferActivation bool             `json:"deferActivation"`
}

// RankableAction is an action on offer.
type RankableAction struct {
	ID       string          `json:"id"`
	Features json.RawMessage `json:"features"`
}

// RankResponse answers a RankRequest.
type RankResponse struct {
	// Ranking has the chosen action, then the others from the best estimate
	// down, and then the excluded ones.
	Ranking        []RankedAction `json:"ranking"`
	EventID        string         `json:"eventId"`
	RewardActionID string         `json:"rewardActionId"`
}

// RankedAction is an action with its chance of being chosen.
type RankedAction struct {
	ID          string  `json:"id"`
	Probability float64 `json:"probability"`
}

// Rank makes a decision among the actions that are not excluded.
func (a Adapter) Rank(ctx context.Context, name string, rank RankRequest) (RankResponse, error) {
	offered, excluded, err := rank.split()
	if err != nil {
		return RankResponse{}, err
	}
	request, err := rank.request(offered)
	if err != nil {
		return RankResponse{}, err
	}
	request.Scores = true
	d, err := a.decide(ctx, name, request)
	if err != nil {
		return RankResponse{}, err
	}
	return RankResponse{append(ranking(d, offered), excluded...), d.ID, d.Action.ID}, nil
}

func (a Adapter) decide(ctx context.Context, name string, request service.Request) (service.Decision, error) {
	return onFirstUse(ctx, a.Service, name, func() (service.Decision, error) { return a.Service.Decide(ctx, name, request) })
}

// split returns the actions to choose among, and the ranking of the rest. It
// checks them all, so that an error counts positions as the caller does.
func (r *RankRequest) split() (offered []ballast.Action, excluded []RankedAction, err error) {
	all := make([]ballast.Action, len(r.Actions))
	for i, action := range r.Actions {
		all[i].ID = action.ID
		if action.ID == "" {
			return nil, nil, invalid("actions[%d] has no id", i)
		}
	}
	if err := ballast.Validate(nil, all); err != nil {
		return nil, nil, invalid("%v", err)
	}
	isExcluded := make(map[string]bool, len(r.ExcludedActions))
	for _, id := range r.ExcludedActions {
		isExcluded[id] = true
	}
	for i, action := range all {
		if action.Features, err = featuresOf(r.Actions[i].Features); err != nil {
			return nil, nil, invalid("actions[%d].features: %v", i, err)
		}
		if isExcluded[action.ID] {
			excluded = append(excluded, RankedAction{ID: action.ID})
		} else {
			offered = append(offered, action)
		}
	}
	if len(offered) == 0 {
		return nil, nil, invalid("excludedActions lists every action, so there is none to choose")
	}
	return offered, excluded, nil
}

func (r *RankRequest) request(offered []ballast.Action) (service.Request, error) {
	request := service.Request{ID: r.EventID, Deferred: r.DeferActivation}
	if err := checkEventID(r.EventID); err != nil {
		return request, err
	}
	features, err := featuresOf(r.ContextFeatures)
	if err != nil {
		return request, invalid("contextFeatures: %v", err)
	}
	if request.Context, err = json.Marshal(features); err != nil {
		return request, err
	}
	request.Actions, err = json.Marshal(offered)
	return request, err
}

var errNotObjects = errors.New(`it must be a list of objects, such as [{"device":"phone"}]`)

// featuresOf reads a list of objects with the code that reads Personalizer's
// logs, so that a model trained on those meets the same features here.
func featuresOf(data json.RawMessage) (ballast.Features, error) {
	if len(data) == 0 {
		return nil, nil
	}
	value, err := logs.ParseValue(data)
	if err != nil {
		return nil, err
	}
	list, ok := value.([]any)
	if !ok && value != nil {
		return nil, errNotObjects
	}
	objects := make([]map[string]any, len(list))
	for i, element := range list {
		if objects[i], ok = element.(map[string]any); !ok {
			return nil, errNotObjects
		}
	}
	return logs.PersonalizerFeatures(objects)
}

func ranking(d service.Decision, offered []ballast.Action) []RankedAction {
	order := append(make([]int, 0, len(offered)), d.Index)
	for i := range offered {
		if i != d.Index {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order[1:], func(x, y int) int {
		if d.Minimize {
			x, y = y, x
		}
		return cmp.Compare(d.Estimates[y], d.Estimates[x])
	})
	ranked := make([]RankedAction, len(order))
	for place, i := range order {
		ranked[place] = RankedAction{offered[i].ID, d.Probabilities[i]}
	}
	return ranked
}
