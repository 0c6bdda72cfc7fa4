version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocognit, gocritic, lll, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars, usetesting]
  settings:
    gocognit:
      min-complexity: 25
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
    usetesting:
      context-background: false # clean-ups outlive the test's context
    # The package table of docs/architecture.md: a package imports only those in earlier rows.
    depguard:
      rules:
        internal:
          list-mode: lax
          files: ["${config-path}/internal/**", "!${config-path}/internal/{cli,hook,demo}/**", "!$test"]
          deny: &project
            - {pkg: github.com/sluice-console/sluice/, desc: a package imports only earlier rows of the package table}
          allow:
            - github.com/sluice-console/sluice/internal
        embedded:
          list-mode: lax
          files: ["${config-path}/migrations/**", "${config-path}/static/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/migrations
            - github.com/sluice-console/sluice/static
        client:
          list-mode: lax
          files: ["${config-path}/client/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/client
        store:
          list-mode: lax
          files: ["${config-path}/store/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/migrations
            - github.com/sluice-console/sluice/static
            - github.com/sluice-console/sluice/store
        policy:
          list-mode: lax
          files: ["${config-path}/policy/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/migrations
            - github.com/sluice-console/sluice/static
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
        pressure:
          list-mode: lax
          files: ["${config-path}/queue/pressure/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/migrations
            - github.com/sluice-console/sluice/static
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue/pressure
        search:
          list-mode: lax
          files: ["${config-path}/queue/search/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/queue/search
        review:
          list-mode: lax
          files: ["${config-path}/queue/review/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/migrations
            - github.com/sluice-console/sluice/static
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue/pressure
            - github.com/sluice-console/sluice/queue/search
            - github.com/sluice-console/sluice/queue/review
        budget:
          list-mode: lax
          files: ["${config-path}/queue/budget/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/migrations
            - github.com/sluice-console/sluice/static
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue/pressure
            - github.com/sluice-console/sluice/queue/search
            - github.com/sluice-console/sluice/queue/review
            - github.com/sluice-console/sluice/queue/budget
        gate:
          list-mode: lax
          files: ["${config-path}/queue/gate/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/migrations
            - github.com/sluice-console/sluice/static
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue/pressure
            - github.com/sluice-console/sluice/queue/search
            - github.com/sluice-console/sluice/queue/review
            - github.com/sluice-console/sluice/queue/budget
            - github.com/sluice-console/sluice/queue/gate
        spend:
          list-mode: lax
          files: ["${config-path}/queue/spend/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue/budget
            - github.com/sluice-console/sluice/queue/gate
            - github.com/sluice-console/sluice/queue/spend
        incident:
          list-mode: lax
          files: ["${config-path}/queue/incident/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/migrations
            - github.com/sluice-console/sluice/static
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue/pressure
            - github.com/sluice-console/sluice/queue/search
            - github.com/sluice-console/sluice/queue/review
            - github.com/sluice-console/sluice/queue/budget
            - github.com/sluice-console/sluice/queue/gate
            - github.com/sluice-console/sluice/queue/incident
        report:
          list-mode: lax
          files: ["${config-path}/queue/report/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/queue/report
        experiment:
          list-mode: lax
          files: ["${config-path}/queue/experiment/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/migrations
            - github.com/sluice-console/sluice/static
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue/pressure
            - github.com/sluice-console/sluice/queue/search
            - github.com/sluice-console/sluice/queue/review
            - github.com/sluice-console/sluice/queue/budget
            - github.com/sluice-console/sluice/queue/gate
            - github.com/sluice-console/sluice/queue/incident
            - github.com/sluice-console/sluice/queue/report
            - github.com/sluice-console/sluice/queue/experiment
        checkpoint:
          list-mode: lax
          files: ["${config-path}/queue/checkpoint/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
        notify:
          list-mode: lax
          files: ["${config-path}/queue/notify/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/migrations
            - github.com/sluice-console/sluice/static
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue/pressure
            - github.com/sluice-console/sluice/queue/search
            - github.com/sluice-console/sluice/queue/review
            - github.com/sluice-console/sluice/queue/budget
            - github.com/sluice-console/sluice/queue/gate
            - github.com/sluice-console/sluice/queue/incident
            - github.com/sluice-console/sluice/queue/report
            - github.com/sluice-console/sluice/queue/experiment
            - github.com/sluice-console/sluice/queue/checkpoint
            - github.com/sluice-console/sluice/queue/notify
        queue:
          list-mode: lax
          files: ["${config-path}/queue/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue
        views:
          list-mode: lax
          files: ["${config-path}/views/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/static
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue
        web:
          list-mode: lax
          files: ["${config-path}/web/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/static
            - github.com/sluice-console/sluice/client
            - github.com/sluice-console/sluice/store
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue
            - github.com/sluice-console/sluice/views
            - github.com/sluice-console/sluice/web
        lab:
          list-mode: lax
          files: ["${config-path}/lab/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/client
            - github.com/sluice-console/sluice/queue/report
            - github.com/sluice-console/sluice/lab
        cli:
          list-mode: lax
          files: ["${config-path}/internal/cli/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/client
        hook:
          list-mode: lax
          files: ["${config-path}/internal/hook/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/client
            - github.com/sluice-console/sluice/web/wire
        demo:
          list-mode: lax
          files: ["${config-path}/internal/demo/**", "!$test"]
          deny: *project
          allow:
            - github.com/sluice-console/sluice/internal
            - github.com/sluice-console/sluice/client
            - github.com/sluice-console/sluice/policy
            - github.com/sluice-console/sluice/queue
            - github.com/sluice-console/sluice/views
            - github.com/sluice-console/sluice/web
            - github.com/sluice-console/sluice/lab
        # The rules above allow all of internal, so these three keep its late rows from the packages before them.
        before-cli:
          list-mode: lax
          files: [$all, "!${config-path}/cmd/**", "!${config-path}/internal/{cli,hook,demo}/**", "!$test"]
          deny:
            - {pkg: github.com/sluice-console/sluice/internal/cli, desc: it is in a later row of the package table}
        before-hook:
          list-mode: lax
          files: [$all, "!${config-path}/cmd/**", "!${config-path}/internal/{hook,demo}/**", "!$test"]
          deny:
            - {pkg: github.com/sluice-console/sluice/internal/hook, desc: it is in a later row of the package table}
        before-demo:
          list-mode: lax
          files: [$all, "!${config-path}/cmd/**", "!${config-path}/internal/demo/**", "!$test"]
          deny:
            - {pkg: github.com/sluice-console/sluice/internal/demo, desc: it is in a later row of the package table}
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      - linters: [lll] # a struct tag cannot be broken across lines
        source: '`(json|query|path|cmd|arg|help|name|default|enum|env|placeholder|embed|short|required|hidden|xor):"'
      - linters: [revive] # store.Payload documents these two for every event
        text: "exported method .*\\.(EventType|EventVersion|Describe) should have comment"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/sluice-console/sluice]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
