package server

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/ballast-bandits/ballast/internal/server/decode"
	"github.com/ballast-bandits/ballast/internal/server/personalizer"
	"github.com/ballast-bandits/ballast/internal/service"
)

const (
	subscriptionHeader = "Ocp-Apim-Subscription-Key"
	requestIDHeader    = "X-Ms-Client-Request-Id"
)

// personalizerVersions come before a call's path. Later versions have none, and
// are named in a query. They differ in nothing that Ballast serves.
var personalizerVersions = []string{"v1.0/", "v1.1-preview.1/", "v1.1-preview.2/", "v1.1-preview.3/", ""}

// personalizerRoutes serve Azure Personalizer's API, for the default bandit and
// for one named in the endpoint.
func (s *Server) personalizerRoutes() []route {
	h := personalizerHandlers{personalizer.Adapter{Service: s.service}, s}
	var routes []route
	for _, base := range []string{"/personalizer/", "/b/{name}/personalizer/"} {
		add := func(method, path string, needs role, maxBody int64, handle func(*call) error, code string) {
			for _, version := range personalizerVersions {
				routes = append(routes, route{
					pattern: method + " " + base + version + path, needs: needs, maxBody: maxBody, handle: handle,
					key: subscriptionKey, fail: personalizerFailure(code),
				})
			}
		}
		add(http.MethodPost, "rank", apiRole, maxRequest, h.rank, "InvalidRankRequest")
		add(http.MethodPost, "events/{id}/reward", apiRole, maxRequest, h.reward, "InvalidRewardRequest")
		add(http.MethodPost, "events/{id}/activate", apiRole, 0, h.activate, "InvalidEventIdToActivate")
		add(http.MethodPost, "multislot/rank", apiRole, maxRequest, h.rankSlots, "InvalidRankRequest")
		add(http.MethodPost, "multislot/events/{id}/reward", apiRole, maxRequest, h.rewardSlots, "InvalidRewardRequest")
		add(http.MethodPost, "multislot/events/{id}/activate", apiRole, 0, h.activate, "InvalidEventIdToActivate")
		add(http.MethodGet, "configurations/service", readRole, 0, h.configuration, "BadRequest")
		add(http.MethodPut, "configurations/service", adminRole, maxRequest, h.configure, "InvalidServiceConfiguration")
		routes = append(routes, route{pattern: base + "{rest...}", needs: anyone, handle: refusePersonalizerCall, fail: personalizerFailure("BadRequest")})
	}
	return routes
}

// joinEndpoint drops the second slash that a client sends when its endpoint ends
// in one, as Azure's do. The mux would redirect, which not every client follows.
func joinEndpoint(r *http.Request) *http.Request {
	const doubled = "//personalizer/"
	if !strings.Contains(r.URL.Path, doubled) || !strings.Contains(r.URL.EscapedPath(), doubled) {
		return r
	}
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = strings.Replace(r.URL.Path, doubled, doubled[1:], 1), strings.Replace(r.URL.RawPath, doubled, doubled[1:], 1)
	return r
}

func subscriptionKey(r *http.Request) string {
	return cmp.Or(strings.TrimSpace(r.Header.Get(subscriptionHeader)), bearerToken(r))
}

type personalizerHandlers struct {
	adapter personalizer.Adapter
	server  *Server
}

// loop is the bandit that stands for a Personalizer learning loop.
func (c *call) loop() string { return cmp.Or(c.bandit(), personalizer.Default) }

// receipt answers with no body, as Personalizer does, and so has only a header
// to say what became of the call.
func (c *call) receipt(receipt service.Receipt, err error) error {
	if err != nil {
		return err
	}
	c.Header().Set("Ballast-Status", receipt.Status)
	c.WriteHeader(http.StatusNoContent)
	return nil
}

func (h personalizerHandlers) rank(c *call) error {
	var request personalizer.RankRequest
	if err := decode.Lenient(c.body, &request); err != nil {
		return err
	}
	response, err := h.adapter.Rank(c.ctx, c.loop(), request)
	if err != nil {
		return err
	}
	return c.json(http.StatusCreated, response)
}

func (h personalizerHandlers) reward(c *call) error {
	var reward personalizer.RewardRequest
	if err := decode.Lenient(c.body, &reward); err != nil {
		return err
	}
	return c.receipt(h.adapter.Reward(c.ctx, c.loop(), c.request.PathValue("id"), c.request.Header.Get(requestIDHeader), reward))
}

func (h personalizerHandlers) rankSlots(c *call) error {
	var request personalizer.MultiSlotRequest
	if err := decode.Lenient(c.body, &request); err != nil {
		return err
	}
	response, err := h.adapter.RankSlots(c.ctx, c.loop(), request)
	if err != nil {
		return err
	}
	return c.json(http.StatusCreated, response)
}

func (h personalizerHandlers) rewardSlots(c *call) error {
	var rewards personalizer.MultiSlotReward
	if err := decode.Lenient(c.body, &rewards); err != nil {
		return err
	}
	return c.receipt(h.adapter.RewardSlots(c.ctx, c.loop(), c.request.PathValue("id"), c.request.Header.Get(requestIDHeader), rewards))
}

func (h personalizerHandlers) activate(c *call) error {
	return c.receipt(h.adapter.Activate(c.ctx, c.loop(), c.request.PathValue("id")))
}

func (h personalizerHandlers) configuration(c *call) error {
	return c.answer(h.adapter.Configuration(c.ctx, c.loop()))
}

func (h personalizerHandlers) configure(c *call) error {
	var update personalizer.Configuration
	if err := decode.Lenient(c.body, &update); err != nil {
		return err
	}
	stored, err := h.adapter.Configure(c.ctx, c.loop(), update)
	if err == nil {
		h.server.log.Info("settings stored", "bandit", c.loop())
	}
	return c.answer(stored, err)
}
