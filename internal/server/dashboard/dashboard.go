// Package dashboard draws the pages that `ballast serve` shows at /.
//
// The shell and its assets hold no data and need no key. The shell's script
// asks for a view, with the key, and shows the HTML that comes back.
package dashboard

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"net/url"
	"strconv"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
)

// Policy is the Content-Security-Policy under which the pages work. Charts
// carry inline styles.
const Policy = "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; style-src 'self' 'unsafe-inline'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Assets holds the files that the shell loads, in the folder assets.
//
//go:embed assets
var Assets embed.FS

//go:embed templates
var sources embed.FS

var templates = template.Must(template.New("").Funcs(formats).ParseFS(sources, "templates/*.html"))

// Dashboard draws the views of a service.
type Dashboard struct {
	Service *service.Service
	Keys    Keys
	Now     func() time.Time
	cache   *beliefCache
}

// Keys says whether the server has any keys, and whether it has one for callers.
type Keys struct{ Any, API bool }

// New returns the dashboard of a service.
func New(svc *service.Service, keys Keys, now func() time.Time) Dashboard {
	return Dashboard{svc, keys, now, &beliefCache{byName: map[string]beliefs{}}}
}

// Shell returns the page at /.
func (d Dashboard) Shell() ([]byte, error) { return render("shell.html", d) }

// request is what the shell's script asks for.
type request struct {
	bandit string
	period period
	width  int // of a chart, in pixels
	base   string
	clock  clock
	admin  bool
}

func (d Dashboard) parse(query url.Values) request {
	within := func(key string, low, high, otherwise int) int {
		n, err := strconv.Atoi(query.Get(key))
		if err != nil {
			return otherwise
		}
		return min(max(n, low), high)
	}
	zone := time.FixedZone("", 60*within("zone", -24*60, 24*60, 0))
	return request{
		bandit: query.Get("bandit"), period: findPeriod(query.Get("period")), width: within("width", 240, 1200, 540),
		base: query.Get("base"), clock: clock{d.Now().In(zone)},
	}
}

// View returns the HTML of one bandit, or of the list if the query names none
// and there is not exactly one. An admin is offered the means to change them.
func (d Dashboard) View(ctx context.Context, query url.Values, admin bool) ([]byte, error) {
	r := d.parse(query)
	r.admin = admin
	if r.bandit != "" {
		if html, err := d.bandit(ctx, r); !isUnknown(err) {
			return html, err
		}
	}
	all, err := d.Service.List(ctx)
	if err != nil {
		return nil, err
	}
	if len(all) == 1 && r.bandit == "" && !query.Has("list") {
		r.bandit = all[0].Name
		return d.bandit(ctx, r)
	}
	return d.list(r, all)
}

func isUnknown(err error) bool {
	refusal, ok := errors.AsType[*service.Refusal](err)
	return ok && refusal.Code == service.UnknownBandit
}

type listView struct {
	Missing string // the name that was asked for in vain
	Bandits []listed
	Start   start
	Clock   clock
	Admin   bool
}

type listed struct {
	service.Status
	Wiring wiring
}

func (d Dashboard) list(r request, all []service.Status) ([]byte, error) {
	view := listView{Missing: r.bandit, Clock: r.clock, Admin: r.admin}
	if len(all) == 0 {
		view.Start = start{Base: r.base, Name: "offers", Keys: d.Keys, Create: true, Visit: 1}
	} else if len(all) == 1 && all[0].Rewards == 0 {
		view.Start = d.nextSteps(r, &all[0])
	}
	for _, status := range all {
		var flow digest.Flow
		d.Service.ReadDigest(status.Name, func(from *digest.Digest) { flow = d.flow(&status, from) })
		view.Bandits = append(view.Bandits, listed{status, checkWiring(&status, flow, Guards(d.Service, &status), r.clock)})
	}
	return render("list.html", view)
}

func render(name string, view any) ([]byte, error) {
	var html bytes.Buffer
	err := templates.ExecuteTemplate(&html, name, view)
	return html.Bytes(), err
}
