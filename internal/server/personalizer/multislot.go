package personalizer

import (
	"context"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/slate"
	"github.com/ballast-bandits/ballast/internal/service"
)

// MultiSlotRequest asks which action to show in each slot of a slate.
type MultiSlotRequest struct {
	RankRequest
	Slots []SlotRequest `json:"slots"`
}

// SlotRequest is a slot to fill.
type SlotRequest struct {
	ID              string          `json:"id"`
	Features        json.RawMessage `json:"features"`
	ExcludedActions []string        `json:"excludedActions"`
	BaselineAction  string          `json:"baselineAction"` // only checked
}

// MultiSlotResponse answers a MultiSlotRequest.
type MultiSlotResponse struct {
	Slots   []SlotResponse `json:"slots"`
	EventID string         `json:"eventId"`
}

// SlotResponse is a filled slot.
type SlotResponse struct {
	ID             string `json:"id"`
	RewardActionID string `json:"rewardActionId"`
}

// RankSlots makes a decision with a different action for each slot.
func (a Adapter) RankSlots(ctx context.Context, name string, rank MultiSlotRequest) (MultiSlotResponse, error) {
	offered, _, err := rank.split()
	if err != nil {
		return MultiSlotResponse{}, err
	}
	request, err := rank.request(offered)
	if err != nil {
		return MultiSlotResponse{}, err
	}
	if request.Places, err = rank.places(offered); err != nil {
		return MultiSlotResponse{}, err
	}
	request.Slots = new(len(rank.Slots))
	d, err := a.decide(ctx, name, request)
	response := MultiSlotResponse{EventID: d.ID}
	for i, slot := range d.Slate {
		response.Slots = append(response.Slots, SlotResponse{rank.Slots[i].ID, slot.Action.ID})
	}
	return response, err
}

func (r *MultiSlotRequest) places(offered []ballast.Action) ([]slate.Place, error) {
	if err := slate.Check(len(r.Slots), len(offered)); err != nil {
		return nil, invalid("%v", err)
	}
	positions := make(map[string]int, len(offered))
	for i, action := range offered {
		positions[action.ID] = i
	}
	places := make([]slate.Place, len(r.Slots))
	for i, slot := range r.Slots {
		_, isOffered := positions[slot.BaselineAction]
		switch {
		case slot.ID == "" || utf8.RuneCountInString(slot.ID) > service.MaxID:
			return nil, invalid("slots[%d] needs an id of 1 to %d characters", i, service.MaxID)
		case slices.ContainsFunc(places[:i], func(p slate.Place) bool { return p.ID == slot.ID }):
			return nil, invalid("two slots have the id %q", slot.ID)
		case slot.BaselineAction != "" && (!isOffered || slices.Contains(slot.ExcludedActions, slot.BaselineAction)):
			return nil, invalid("slots[%d].baselineAction is %.100q, which is not among the actions that the slot allows", i, slot.BaselineAction)
		}
		features, err := featuresOf(slot.Features)
		if err != nil {
			return nil, invalid("slots[%d].features: %v", i, err)
		}
		var excluded []int
		for _, id := range slot.ExcludedActions {
			if position, ok := positions[id]; ok {
				excluded = append(excluded, position)
			}
		}
		slices.Sort(excluded)
		places[i] = slate.Place{ID: slot.ID, Features: features, Excluded: slices.Compact(excluded)}
	}
	return places, nil
}

// MultiSlotReward reports what some slots of an event earned.
type MultiSlotReward struct {
	Reward []SlotReward `json:"reward"`
}

// SlotReward is what one slot earned.
type SlotReward struct {
	SlotID string `json:"slotId"`
	RewardRequest
}

// RewardSlots is Reward for slots. It checks all of the rewards before it stores
// any. The receipt is the first that is not an acceptance, if there is one.
func (a Adapter) RewardSlots(ctx context.Context, name, event, requestID string, rewards MultiSlotReward) (service.Receipt, error) {
	if err := rewards.check(event); err != nil {
		return service.Receipt{}, err
	}
	line, err := a.Service.Lookup(ctx, name, event)
	if refusedAs(err, service.UnknownDecision) || refusedAs(err, service.UnknownBandit) {
		// No slate has this slot, so the reward is only counted.
		return a.store(ctx, name, event, service.Reward{Value: rewards.Reward[0].Value, Slot: new(-1)})
	} else if err != nil {
		return service.Receipt{}, err
	}
	checked := make([]service.Reward, len(rewards.Reward))
	for i, r := range rewards.Reward {
		slot := slices.IndexFunc(line.Slots, func(s slate.Slot) bool { return s.ID == r.SlotID })
		if slot < 0 {
			return service.Receipt{}, invalid("reward[%d].slotId is %.100q, but the event has no such slot", i, r.SlotID)
		}
		checked[i] = service.Reward{Value: r.Value, Slot: &slot, ID: r.id(requestID, i, slot)}
	}
	receipt := service.Receipt{Status: service.Accepted}
	for _, r := range checked {
		one, err := a.store(ctx, name, event, r)
		if err != nil {
			return service.Receipt{}, err
		}
		if receipt.Status == service.Accepted {
			receipt = one
		}
	}
	return receipt, nil
}

func (m MultiSlotReward) check(event string) error {
	if len(m.Reward) == 0 || len(m.Reward) > slate.MaxSlots {
		return invalid(`reward must list from 1 to %d slots, such as [{"slotId":"top","value":1}]`, slate.MaxSlots)
	}
	for i, r := range m.Reward {
		if r.SlotID == "" || r.Value == nil {
			return invalid("reward[%d] needs a slotId and a value", i)
		}
		if err := (ballast.Outcome{Action: ballast.Action{ID: r.SlotID}, Reward: *r.Value}).Validate(); err != nil {
			return invalid("reward[%d]: %v", i, err)
		}
	}
	return checkEventID(event)
}
