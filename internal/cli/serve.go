package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

type serveFlags struct {
	listen, db      string
	tlsCert, tlsKey string
	allowNoKeys     bool
	demo            bool
	seed            uint64
	logLevel        string
	json            bool
}

func newServeCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the decision service",
		Long: `Run the decision service, on a SQLite file or on PostgreSQL.

Each flag has an environment variable, such as BALLAST_DB for --db. Keys are
bearer tokens, and come only from the environment:

  BALLAST_API_KEY      decides and rewards
  BALLAST_METRICS_KEY  reads only /metrics
  BALLAST_READ_KEY     reads the dashboard, logs, models and metrics
  BALLAST_ADMIN_KEY    does everything`,
		Example: `  ballast serve
  ballast serve --demo
  BALLAST_ADMIN_KEY=... ballast serve --listen :8080 --db postgres://ballast@db/ballast`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flagsFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			return f.serve(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "the `address` to listen on")
	flags.StringVar(&f.db, "db", "ballast.db", "a SQLite `file`, or PostgreSQL as a postgres:// URL or keywords")
	flags.StringVar(&f.tlsCert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`")
	flags.StringVar(&f.tlsKey, "tls-key", "", "the PEM `file` with the certificate's private key")
	flags.BoolVar(&f.allowNoKeys, "allow-no-keys", false, "serve other machines although no key is set")
	flags.BoolVar(&f.demo, "demo", false, "feed a simulated shop into a temporary database, to watch on the dashboard")
	flags.Uint64Var(&f.seed, "seed", 0, "the seed of the draws; give each replica its own (default random)")
	flags.StringVar(&f.logLevel, "log-level", "info", "the least `level` to log: debug (every request), info, warn or error")
	flags.BoolVar(&f.json, "json", false, "log JSON instead of text")
	return cmd
}

// flagsFromEnvironment sets each flag that was not given from its variable.
func flagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "BALLAST_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && flags.Set(flag.Name, value) != nil {
			err = usagef("%s is %q, which is not a %s", name, value, flag.Value.Type())
		}
	})
	return err
}

func (f *serveFlags) serve(cmd *cobra.Command) (err error) {
	ctx := cmd.Context()
	log, err := f.logger(cmd)
	if err != nil {
		return err
	}
	keys := server.Keys{
		API: keyFrom("BALLAST_API_KEY"), Metrics: keyFrom("BALLAST_METRICS_KEY"),
		Read: keyFrom("BALLAST_READ_KEY"), Admin: keyFrom("BALLAST_ADMIN_KEY"),
	}
	config, err := f.tlsConfig()
	if err != nil {
		return err
	}
	listener, err := f.listener(keys)
	if err != nil {
		return err
	}
	defer listener.Close()

	if f.demo {
		folder, err := f.prepareDemo(cmd, &keys)
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
	}
	db, err := store.Open(ctx, f.db)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := logDurability(ctx, log, db); err != nil {
		return err
	}
	memory := limitMemory(ctx, log)
	svc, err := service.Start(ctx, db, service.Options{Logger: log, Seed: f.seed, Memory: memory})
	if err != nil {
		return err
	}
	defer svc.Close()

	url := "http://" + listener.Addr().String()
	if config != nil {
		url = "https://" + listener.Addr().String()
	}
	if !keys.None() && keys.Admin == "" {
		log.Warn("BALLAST_ADMIN_KEY is not set, so nobody can create or change a bandit here")
	}
	log.Info("listening", "url", url, "keys", !keys.None())
	api := server.New(svc, server.Options{Keys: keys, AnyHost: f.allowNoKeys, Memory: memory, Logger: log})
	if f.demo {
		stop, err := f.startDemo(ctx, api, keys.Admin, log)
		if err != nil {
			return err
		}
		defer stop()
		fmt.Fprintf(cmd.OutOrStdout(), "A simulated shop is open. Watch it learn at %s/ and stop it with Ctrl-C.\n", url)
	}
	return api.Serve(ctx, listener, config)
}

// keyFrom drops the newline that a key read from a file often keeps.
func keyFrom(variable string) string { return strings.TrimSpace(os.Getenv(variable)) }

func (f *serveFlags) logger(cmd *cobra.Command) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(f.logLevel)) != nil {
		return nil, usagef("--log-level is %q: use debug, info, warn or error", f.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	if f.json {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options)), nil
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options)), nil
}

// tlsConfig returns nil for plain HTTP.
func (f *serveFlags) tlsConfig() (*tls.Config, error) {
	switch {
	case f.tlsCert == "" && f.tlsKey == "":
		return nil, nil
	case f.tlsCert == "" || f.tlsKey == "":
		return nil, usagef("--tls-cert and --tls-key go together: give both")
	}
	certificate, err := tls.LoadX509KeyPair(f.tlsCert, f.tlsKey)
	if err != nil {
		return nil, fmt.Errorf("reading --tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

func (f *serveFlags) listener(keys server.Keys) (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", f.listen)
	if err != nil {
		return nil, usagef("--listen is %q: write it like 127.0.0.1:8080 (%v)", f.listen, err)
	}
	if !address.IP.IsLoopback() && keys.None() && !f.allowNoKeys {
		return nil, usagef("%q can be reached from other machines, and no key is set: "+
			"set BALLAST_ADMIN_KEY, or pass --allow-no-keys if the network is trusted", f.listen)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with --listen", err)
	}
	return listener, nil
}

func logDurability(ctx context.Context, log *slog.Logger, db *store.Store) error {
	settings, err := db.Durability(ctx)
	if err != nil {
		return err
	}
	log.Info("database open", "durability", settings)
	if settings["fsync"] == "off" {
		log.Warn("PostgreSQL runs with fsync off, so a power cut can lose acknowledged calls")
	}
	return nil
}
