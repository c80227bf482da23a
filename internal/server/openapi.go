package server

import (
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service"
)

// operation is what OpenAPI says of a route.
type operation struct {
	id, summary  string
	query        []parameter
	takes, gives content
	statuses     []int // of success; by default 200
}

type parameter struct{ name, kind, description string }

// content describes a body, or each of its lines. The zero value is no body.
type content struct {
	media string
	of    reflect.Type
}

func jsonOf[T any]() content  { return content{"application/json", reflect.TypeFor[T]()} }
func linesOf[T any]() content { return content{jsonLines, reflect.TypeFor[T]()} }

func (c content) describe(schemas huma.Registry) map[string]*huma.MediaType {
	switch {
	case c.media == "":
		return nil
	case c.of == nil:
		return map[string]*huma.MediaType{c.media: {}}
	}
	return map[string]*huma.MediaType{c.media: {Schema: schemas.Schema(c.of, true, "")}}
}

func openAPIRoute(routes []route) route {
	document := sync.OnceValue(func() *huma.OpenAPI { return describeAPI(routes) })
	return route{pattern: "GET /openapi.json", needs: anyone, handle: func(c *call) error { return c.json(http.StatusOK, document()) }}
}

var wildcard = regexp.MustCompile(`\{(\w+)\}`)

func describeAPI(routes []route) *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[service.DefaultReward](), reflect.TypeFor[defaultRewardSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[service.Request](), reflect.TypeFor[decisionRequest]())
	schemas.RegisterTypeAlias(reflect.TypeFor[service.Point](), reflect.TypeFor[pointSchema]())
	api := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "Ballast", Version: "1", Description: "Contextual bandits for heavy-tailed rewards."},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}},
		},
	}
	for _, rt := range routes {
		api.AddOperation(rt.describe(schemas))
	}
	return api
}

func (rt *route) describe(schemas huma.Registry) *huma.Operation {
	method, path, _ := strings.Cut(rt.pattern, " ")
	failure := content{"application/problem+json", reflect.TypeFor[problem]()}
	op := &huma.Operation{
		Method: method, Path: path, OperationID: rt.doc.id, Summary: rt.doc.summary,
		Responses: map[string]*huma.Response{"default": {Description: "A refusal or a failure", Content: failure.describe(schemas)}},
	}
	if rt.needs != anyone {
		op.Description = "If the server has keys, this needs " + rt.needs.String() + "."
		op.Security = []map[string][]string{{"key": {}}, {}}
	}
	for _, match := range wildcard.FindAllStringSubmatch(path, -1) {
		op.Parameters = append(op.Parameters, &huma.Param{Name: match[1], In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
	}
	for _, p := range rt.doc.query {
		op.Parameters = append(op.Parameters, &huma.Param{Name: p.name, In: "query", Description: p.description, Schema: &huma.Schema{Type: p.kind}})
	}
	if body := rt.doc.takes.describe(schemas); body != nil {
		op.RequestBody = &huma.RequestBody{Required: true, Content: body}
	}
	statuses := rt.doc.statuses
	if statuses == nil {
		statuses = []int{http.StatusOK}
	}
	for _, status := range statuses {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: http.StatusText(status), Content: rt.doc.gives.describe(schemas)}
	}
	return op
}

// decisionRequest spells out the parts of a service.Request that stay raw JSON.
type decisionRequest struct {
	ID      string           `json:"id,omitempty" maxLength:"256" doc:"Makes a retry safe. The service makes one up if there is none."`
	Unit    string           `json:"unit,omitempty" maxLength:"256" doc:"Who the decision is for, such as a visitor."`
	Context ballast.Features `json:"context,omitempty"`
	Actions []actionSchema   `json:"actions,omitempty" minItems:"1" maxItems:"5000" doc:"By default the bandit's own."`
	Scores  bool             `json:"scores,omitempty" doc:"Adds estimates to the answer."`
	Slots   int              `json:"slots,omitempty" minimum:"1" maximum:"100" doc:"Asks for a page of so many different actions."`
	Range   *ballast.Range   `json:"range,omitempty" doc:"Asks for an amount, in the place of actions. Without a step it has 100."`
}

// outcome is a line of a batch, which may leave out more than an export does.
type outcome struct {
	Context      ballast.Features `json:"context,omitempty"`
	Actions      []actionSchema   `json:"actions,omitempty" minItems:"1" maxItems:"5000" nullable:"false" doc:"Required, unless there is a range."`
	Chosen       int              `json:"chosen,omitempty" doc:"Required, unless there is a slate or a range."`
	ModelVersion int64            `json:"model_version,omitempty"`
	service.Logged
}

type actionSchema struct{}

func (actionSchema) Schema(schemas huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{
		schemas.Schema(reflect.TypeFor[ballast.Action](), true, ""),
		{Type: huma.TypeString, Description: "An action that has only an id."},
	}}
}

type defaultRewardSchema struct{}

func (defaultRewardSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeNumber}, {Type: huma.TypeString, Enum: []any{"drop"}}}}
}

type pointSchema struct{}

func (pointSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{
		{Type: huma.TypeInteger, Description: "A sequence of the log."},
		{Type: huma.TypeString, Description: "An RFC 3339 time, or a date in UTC."},
	}}
}

type settingsPatch struct{}

func (settingsPatch) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type: huma.TypeObject, AdditionalProperties: true,
		Description: "A JSON merge patch of the settings. Those that it leaves out stay as they are, and null restores a default.",
	}
}
