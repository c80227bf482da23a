// Package personalizer translates the calls of Azure Personalizer's API
// into calls to the decision service. It keeps no state. The routes and error
// bodies are in package server.
package personalizer

import (
	"context"
	"errors"

	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/service"
)

// Default names the bandit behind the endpoint that names none.
const Default = "default"

// Adapter serves Personalizer's calls. Its errors are the service's.
type Adapter struct {
	Service *service.Service
}

// defaults are the settings of a bandit that is created by these calls.
func defaults() service.Settings {
	return service.Settings{
		DefaultReward: &service.DefaultReward{}, RewardWindow: service.Duration(defaultWait),
		Aggregate: service.AggregateFirst, LateRewards: service.LateLog, Config: catalog.Config{MinExploration: 0.2},
	}
}

// onFirstUse makes a call, creating the default bandit if the call needs it. No
// other is created, or a misspelt endpoint would quietly start from nothing.
func onFirstUse[T any](ctx context.Context, svc *service.Service, name string, call func() (T, error)) (T, error) {
	result, err := call()
	if name != Default || !refusedAs(err, service.UnknownBandit) {
		return result, err
	}
	if _, err := svc.Create(ctx, name, defaults()); err != nil {
		return result, err
	}
	return call()
}

func refusedAs(err error, code service.Code) bool {
	refusal, ok := errors.AsType[*service.Refusal](err)
	return ok && refusal.Code == code
}

func invalid(format string, args ...any) error {
	return service.Refuse(service.Invalid, format, args...)
}
