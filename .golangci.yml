version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - unconvert
    - unparam
    - wastedassign

  settings:
    errcheck:
      exclude-functions:
        - (github.com/jackc/pgx/v5.Tx).Rollback # deferred, and a no-op after Commit

    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports run one way: cmd -> pipeline -> importers, pg, reports -> model.
    # Of an allowed and a denied prefix, the longer wins.
    depguard:
      rules:
        model:
          list-mode: lax
          files:
            - ${base-path}/model/**
            - "!$test"
          allow:
            - crumbs/model
          deny:
            - pkg: crumbs/
              desc: every floor stands on the model, so it imports only itself
            - pkg: os
              desc: the model is pure rules; the caller reads files and the environment
            - pkg: net
              desc: the model is pure rules, with no network
            - pkg: database/
              desc: the model is pure rules, with no database
            - pkg: log
              desc: the model holds coordinates, which must never be logged
            - pkg: syscall
              desc: the model is pure rules, with no system calls
            - pkg: golang.org/x/sys
              desc: the model is pure rules, with no system calls

        importers:
          list-mode: lax
          files:
            - ${base-path}/importers/**
            - "!$test"
          allow:
            - crumbs/importers
            - crumbs/model
          deny:
            - pkg: crumbs/
              desc: an importer turns bytes into parts, and knows nothing of storage or the jobs

        reports:
          list-mode: lax
          files:
            - ${base-path}/reports/**
            - "!$test"
          allow:
            - crumbs/model
            - crumbs/reports
          deny:
            - pkg: crumbs/
              desc: a report is made from audit figures alone, so no stored row can leak into one

        pg:
          list-mode: lax
          files:
            - ${base-path}/pg/**
            - "!$test"
          allow:
            - crumbs/migrations
            - crumbs/model
            - crumbs/pg
          deny:
            - pkg: crumbs/
              desc: storage serves the jobs, and knows nothing of them, of file formats or of reports

        sql:
          list-mode: lax
          files:
            - $all
            - "!${base-path}/pg/**"
            - "!${base-path}/cmd/crumbs/clitest/**"
            - "!$test"
          deny:
            - pkg: github.com/jackc/pgx
              desc: all SQL for PostgreSQL lives under pg, where it can be audited in one place

        cmd:
          list-mode: lax
          files:
            - $all
            - "!${base-path}/cmd/**"
          deny:
            - pkg: crumbs/cmd
              desc: commands are flags and wiring; what others need belongs in a package below them

  exclusions:
    warn-unused: false
    presets:
      - std-error-handling # Close, Flush, Remove and the print functions

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
