package server

import (
	"net/http"
	"time"

	"github.com/ballast-bandits/ballast/internal/server/dashboard"
	"github.com/ballast-bandits/ballast/internal/server/decode"
	"github.com/ballast-bandits/ballast/internal/service"
)

// dashboardRoutes serve the pages. The shell and its assets hold no data, and need no key.
func (s *Server) dashboardRoutes() []route {
	pages := dashboard.New(s.service, dashboard.Keys{Any: !s.options.Keys.None(), API: s.options.Keys.API != ""}, time.Now)
	assets := http.StripPrefix("/dashboard", http.FileServerFS(dashboard.Assets))
	return []route{
		{pattern: "GET /{$}", needs: anyone, handle: func(c *call) error {
			return c.html(pages.Shell())
		}},
		{pattern: "GET /dashboard/view", needs: readRole, handle: func(c *call) error {
			admin := s.guard.admit(c.request, adminRole, bearerToken(c.request)) == nil
			return c.html(pages.View(c.ctx, c.request.URL.Query(), admin))
		}},
		{pattern: "POST /dashboard/bandits", needs: adminRole, maxBody: maxRequest, handle: s.createNew},
		{pattern: "GET /dashboard/assets/{file}", needs: anyone, handle: func(c *call) error {
			c.Header().Set("Cache-Control", "no-cache")
			assets.ServeHTTP(c, c.request)
			return nil
		}},
	}
}

// createNew differs from the API's PUT in never replacing a bandit's settings.
func (s *Server) createNew(c *call) error {
	var form struct {
		Name string `json:"name"`
		service.Settings
	}
	if err := decode.JSON(c.body, &form); err != nil {
		return err
	}
	created, err := s.service.Create(c.ctx, form.Name, form.Settings)
	if err != nil {
		return err
	} else if !created {
		return service.Refuse(service.Conflict, "there is a bandit named %s already", form.Name)
	}
	s.log.Info("settings stored", "bandit", form.Name, "created", true)
	c.WriteHeader(http.StatusCreated)
	return nil
}

// html answers with a page, unless it could not be made.
func (c *call) html(page []byte, err error) error {
	if err != nil {
		return err
	}
	c.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.Header().Set("Content-Security-Policy", dashboard.Policy)
	c.Header().Set("Cache-Control", "no-store")
	_, _ = c.Write(page) // the reader may have gone
	return nil
}
