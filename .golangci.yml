version: "2"

run:
  timeout: 15m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - godox
    - gosec
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gosec:
      excludes:
        - G104 # errcheck's job
        - G115 # hashes and codecs convert integers on purpose
        - G304 # the commands open the files that they are given
        - G404 # draws are seeded on purpose
        - G602 # false alarms on numerical loops
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # The layers of docs/architecture.md, from the top down. Each rule keeps
      # a layer from all but the files that it exempts: tests, that layer and
      # those above it. So a new package starts at the bottom.
      rules:
        cli:
          files: ["!$test", "!**/{cmd,bench}/**", "!**/internal/cli/**"]
          deny:
            - pkg: github.com/ballast-bandits/ballast/internal/cli
        server:
          files: ["!$test", "!**/{cmd,bench}/**", "!**/internal/{server,cli}/**"]
          deny:
            - pkg: github.com/ballast-bandits/ballast/internal/server
        service:
          files: ["!$test", "!**/{cmd,bench}/**", "!**/internal/{service,server,cli}/**"]
          deny:
            - pkg: github.com/ballast-bandits/ballast/internal/service
        analysis:
          files: ["!$test", "!**/{cmd,bench}/**", "!**/scenario/**", "!**/internal/{analysis,sim,service,server,cli}/**"]
          deny:
            - pkg: github.com/ballast-bandits/ballast/internal/analysis
            - pkg: github.com/ballast-bandits/ballast/internal/sim
        report:
          files: ["!$test", "!**/{cmd,bench}/**", "!**/internal/{report,analysis,sim,service,server,cli}/**"]
          deny:
            - pkg: github.com/ballast-bandits/ballast/internal/report
            - pkg: gonum.org/v1/plot
        files:
          files: ["!$test", "!**/{cmd,bench}/**", "!**/client/**", "!**/internal/{logs,event,report,analysis,sim,service,server,cli}/**"]
          deny:
            - pkg: github.com/ballast-bandits/ballast/internal/logs
            - pkg: github.com/ballast-bandits/ballast/internal/event
        catalog:
          files: ["!$test", "!**/{cmd,bench}/**", "!**/examples/**", "!**/internal/{logs,event,report,analysis,sim,service,server,cli}/**"]
          deny:
            - pkg: github.com/ballast-bandits/ballast/catalog
            - pkg: github.com/ballast-bandits/ballast/ope
            - pkg: github.com/ballast-bandits/ballast/client
        algorithms:
          files: ["!$test", "!**/{cmd,bench}/**", "!**/catalog/**", "!**/internal/{logs,event,report,analysis,sim,service,server,cli}/**"]
          deny:
            - pkg: github.com/ballast-bandits/ballast/linear
            - pkg: github.com/ballast-bandits/ballast/catoni
            - pkg: github.com/ballast-bandits/ballast/mdp
            - pkg: github.com/ballast-bandits/ballast/internal/maths/baseline
        learner:
          files: ["!$test", "**/internal/{core,learner}/**"]
          deny:
            - pkg: github.com/ballast-bandits/ballast$
            - pkg: github.com/ballast-bandits/ballast/robust
        core:
          files: ["!$test", "**/internal/core/**"]
          deny:
            - pkg: github.com/ballast-bandits/ballast/internal/learner
            - pkg: github.com/ballast-bandits/ballast/internal/maths
        outside-world:
          files: ["!$test", "!**/{balance,client,cmd,bench}/**", "!**/internal/{logs,service,server,cli}/**"]
          deny:
            - pkg: net/http
            - pkg: database/sql
        tests-only:
          files: ["!$test"]
          deny:
            - pkg: github.com/ballast-bandits/ballast/internal/maths/papertest
  exclusions:
    presets: [std-error-handling, common-false-positives]
    rules:
      - path: _test\.go
        linters: [gosec, unparam]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ballast-bandits/ballast]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
