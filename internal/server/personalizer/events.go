package personalizer

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"unicode/utf8"

	"github.com/ballast-bandits/ballast/internal/service"
)

// Unknown is the status of a reward that names no event, beside those of a
// service.Receipt.
const Unknown = "unknown"

// RewardRequest reports what an event earned.
type RewardRequest struct {
	Value *float64 `json:"value"`
}

// Reward stores a reward. requestID, which may be empty, is the same in every
// retry of one call.
//
// A reward for an unknown event is counted and is no error: after a move from
// Azure, rewards for the events that were ranked there go on arriving.
func (a Adapter) Reward(ctx context.Context, name, event, requestID string, reward RewardRequest) (service.Receipt, error) {
	if err := checkEventID(event); err != nil {
		return service.Receipt{}, err
	}
	return a.store(ctx, name, event, service.Reward{Value: reward.Value, ID: reward.id(requestID)})
}

func (a Adapter) store(ctx context.Context, name, event string, r service.Reward) (service.Receipt, error) {
	receipt, err := onFirstUse(ctx, a.Service, name, func() (service.Receipt, error) { return a.Service.Reward(ctx, name, event, r) })
	if refusedAs(err, service.UnknownDecision) {
		return service.Receipt{Status: Unknown}, nil
	}
	return receipt, err
}

// id makes up the id that a sum of rewards needs and Personalizer's lack. It
// covers the value, since a caller may trace several calls under one request id,
// and the place of a reward that is one of several in a call.
func (r RewardRequest) id(requestID string, place ...int) string {
	if requestID == "" || r.Value == nil {
		return rand.Text()
	}
	text := fmt.Append(nil, *r.Value, " ", requestID)
	for _, number := range place {
		text = fmt.Append(text, "\n", number)
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

// Activate lets a deferred event be learned.
func (a Adapter) Activate(ctx context.Context, name, event string) (service.Receipt, error) {
	if err := checkEventID(event); err != nil {
		return service.Receipt{}, err
	}
	receipt, err := a.Service.Activate(ctx, name, event)
	if refusedAs(err, service.UnknownDecision) || name == Default && refusedAs(err, service.UnknownBandit) {
		return receipt, invalid("there is no event with id %q: it was not ranked here, or logRetentionDays has removed it", event)
	}
	return receipt, err
}

func checkEventID(id string) error {
	if utf8.RuneCountInString(id) > service.MaxID {
		return invalid("eventId is longer than the limit of %d characters", service.MaxID)
	}
	return nil
}
