package server

import (
	"cmp"
	"net/http"
	"strings"
)

// personalizerCodes are the error codes that do not depend on the call.
var personalizerCodes = map[int]string{
	http.StatusUnauthorized:          "InvalidApiAccess",
	http.StatusForbidden:             "InvalidApiAccess",
	http.StatusNotFound:              "ResourceNotFound",
	http.StatusRequestEntityTooLarge: "PayloadSizeExceeded",
	http.StatusTooManyRequests:       "TooManyRequests",
	http.StatusInternalServerError:   "InternalServerError",
	http.StatusNotImplemented:        "OperationNotAllowed",
	http.StatusServiceUnavailable:    "InternalServerError",
}

// personalizerFailure writes problems in Personalizer's form, with invalid as
// the code of a bad request. Ballast's own code is the inner one.
func personalizerFailure(invalid string) func(*call, *problem) {
	return func(c *call, p *problem) {
		var body struct {
			Error struct {
				Code    string `json:"code"`
				Message string `json:"message"`
				Inner   struct {
					Code string `json:"code"`
				} `json:"innerError"`
			} `json:"error"`
		}
		body.Error.Code, body.Error.Message, body.Error.Inner.Code = cmp.Or(personalizerCodes[p.Status], invalid), p.Detail, p.Code
		if p.Status == http.StatusUnauthorized {
			body.Error.Message = strings.Replace(p.Detail, "Authorization: Bearer", subscriptionHeader+":", 1)
		}
		c.Header().Set("X-Ms-Error-Code", body.Error.Code)
		_ = c.json(p.Status, body) // strings always encode
	}
}

// unsupportedCalls say what to do instead, by the start of the path.
var unsupportedCalls = map[string]string{
	"configurations/policy":              "Ballast has no learning settings to tune",
	"evaluations":                        `export the log with GET /v1/bandits/{name}/log, and run "ballast evaluate" on it`,
	"logs":                               "export the log with GET /v1/bandits/{name}/log, and bound it with logRetentionDays",
	"model":                              "use GET or PUT /v1/bandits/{name}/model, or DELETE /v1/bandits/{name} to start afresh",
	"featureImportances":                 `export the log with GET /v1/bandits/{name}/log, and run "ballast explain" on it`,
	"configurations/applyFromEvaluation": "Ballast has no learning settings to tune",
}

// refusePersonalizerCall answers 501 to a call that Personalizer has, since its
// clients do not retry that, and 404 to the rest.
func refusePersonalizerCall(c *call) error {
	path := c.request.PathValue("rest")
	for _, version := range personalizerVersions {
		path = strings.TrimPrefix(path, version)
	}
	for start, instead := range unsupportedCalls {
		if strings.HasPrefix(path+"/", start+"/") {
			return newProblem(http.StatusNotImplemented, "not_supported", "Ballast does not support Personalizer's %s calls: %s", start, instead)
		}
	}
	if version, _, _ := strings.Cut(path, "/"); strings.HasPrefix(version, "v") {
		return newProblem(http.StatusNotImplemented, "not_supported", "Ballast supports v1.0 of Personalizer's API and its later previews, not %.40q", version)
	}
	return newProblem(http.StatusNotFound, "unknown_route", "Ballast does not support %.20s %.200q: it serves POST rank, "+
		"POST events/{eventId}/reward, POST events/{eventId}/activate, the same under multislot/, and GET and PUT configurations/service", c.request.Method, path)
}
