package server

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/ballast-bandits/ballast/internal/server/decode"
	"github.com/ballast-bandits/ballast/internal/service"
)

// ofrepRoutes serve the OpenFeature Remote Evaluation Protocol, in which a
// bandit with a stored offer is a string flag.
func (s *Server) ofrepRoutes() []route {
	const flags = "POST /ofrep/v1/evaluate/flags"
	return []route{
		{pattern: flags + "/{name}", needs: apiRole, maxBody: maxRequest, handle: s.evaluateFlag, key: ofrepKey, fail: ofrepFailure},
		{pattern: flags, needs: anyone, handle: refuseAllFlags, fail: ofrepFailure},
	}
}

func ofrepKey(r *http.Request) string {
	return cmp.Or(strings.TrimSpace(r.Header.Get("X-API-Key")), bearerToken(r))
}

type flagEvaluation struct {
	Key      string       `json:"key"`
	Value    string       `json:"value"`
	Variant  string       `json:"variant"`
	Reason   string       `json:"reason"`
	Metadata flagMetadata `json:"metadata"`
}

type flagMetadata struct {
	DecisionID   string  `json:"decision_id"`
	Probability  float64 `json:"probability"`
	ModelVersion int64   `json:"model_version"`
}

func (s *Server) evaluateFlag(c *call) error {
	request, err := flagRequest(c.body)
	if err != nil {
		return err
	}
	d, err := s.service.Decide(c.ctx, c.bandit(), request)
	return c.answer(flagEvaluation{
		Key: c.bandit(), Value: d.Action.ID, Variant: d.Action.ID,
		Reason:   "SPLIT", // OpenFeature's word for a random assignment
		Metadata: flagMetadata{d.ID, d.Probability, d.ModelVersion},
	}, err)
}

// flagRequest splits an evaluation context into the unit and the features.
func flagRequest(body []byte) (service.Request, error) {
	const unitKey = "targetingKey"
	request := service.Request{ByID: true, Sticky: true}
	if len(body) == 0 { // the protocol makes it optional
		return request, nil
	}
	var evaluation struct {
		Context map[string]json.RawMessage `json:"context"`
	}
	err := decode.Lenient(body, &evaluation)
	if err != nil {
		return request, newProblem(http.StatusBadRequest, unparsed, "%v", err)
	}
	if unit, ok := evaluation.Context[unitKey]; ok && json.Unmarshal(unit, &request.Unit) != nil {
		return request, service.Refuse(service.Invalid, "%s must be a string", unitKey)
	}
	delete(evaluation.Context, unitKey)
	if len(evaluation.Context) > 0 {
		request.Context, err = json.Marshal(evaluation.Context)
	}
	return request, err
}

func refuseAllFlags(*call) error {
	return newProblem(http.StatusBadRequest, "not_supported",
		"Ballast does not evaluate all flags at once, since each would count as a decision that was shown: use a server-side provider")
}

// unparsed is the code of a body that is not an evaluation request.
const unparsed = "parse_error"

// ofrepCodes are the protocol's error codes by Ballast's. The rest are GENERAL.
var ofrepCodes = map[string]string{
	unparsed:                      "PARSE_ERROR",
	string(service.Invalid):       "INVALID_CONTEXT",
	string(service.UnknownBandit): "FLAG_NOT_FOUND",
}

// ofrepFailure writes a problem with one of the statuses that the protocol
// lists, since providers drop the details of any other.
func ofrepFailure(c *call, p *problem) {
	status := p.Status
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests:
	case http.StatusServiceUnavailable, http.StatusInternalServerError:
		status = http.StatusInternalServerError
	default:
		status = http.StatusBadRequest
	}
	_ = c.json(status, struct { // strings always encode
		Key     string `json:"key,omitempty"`
		Code    string `json:"errorCode"`
		Details string `json:"errorDetails"`
	}{c.bandit(), cmp.Or(ofrepCodes[p.Code], "GENERAL"), p.Detail})
}
