version: "2"

run:
  tests: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [syncpipe]

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - gocritic
    - govet
    - ineffassign
    - misspell
    - nilerr
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unparam
    - unused

  exclusions:
    rules:
      # Nothing is lost when a deferred Close of something only read fails. Writers check theirs.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    # The layers. In lax mode an import passes unless it is denied, and the longer prefix wins.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["**/internal/{wire,spill,parts,child,certs,decimal}/**", "!$test"]
          deny:
            - { pkg: syncpipe/, desc: these import nothing of ours }
        cli:
          list-mode: lax
          files: ["**/internal/cli/**"]
          deny:
            - { pkg: syncpipe/internal/batcher, desc: cli lies below the stages }
            - { pkg: syncpipe/internal/applier, desc: cli lies below the stages }
        batcher:
          list-mode: lax
          files: ["**/internal/batcher/**"]
          deny:
            - { pkg: syncpipe/internal/applier, desc: the applier uses the batcher }
        compare:
          list-mode: lax
          files: ["**/internal/*/compare/**"]
          deny:
            - { pkg: syncpipe/internal/applier, desc: a finder never writes }
            - { pkg: syncpipe/internal/files/repair, desc: a finder never writes }
            - { pkg: syncpipe/internal/tables/repair, desc: a finder never writes }
            - { pkg: syncpipe/internal/indices/repair, desc: a finder never writes }
        repair:
          list-mode: lax
          files: ["**/internal/*/repair/**"]
          deny:
            - { pkg: syncpipe/internal/files/compare, desc: a repair knows only the records }
            - { pkg: syncpipe/internal/tables/compare, desc: a repair knows only the records }
            - { pkg: syncpipe/internal/indices/compare, desc: a repair knows only the records }
        plumbing:
          list-mode: lax
          files:
            - "**/internal/cli/**"
            - "**/internal/batcher/**"
            - "**/internal/applier/**"
          deny:
            - { pkg: syncpipe/internal/files, desc: shared code knows no kind of store }
            - { pkg: syncpipe/internal/tables, desc: shared code knows no kind of store }
            - { pkg: syncpipe/internal/indices, desc: shared code knows no kind of store }
        files:
          list-mode: lax
          files: ["**/internal/files/**"]
          deny:
            - { pkg: syncpipe/internal/tables, desc: kinds of store never import each other }
            - { pkg: syncpipe/internal/indices, desc: kinds of store never import each other }
        tables:
          list-mode: lax
          files: ["**/internal/tables/**"]
          deny:
            - { pkg: syncpipe/internal/files, desc: kinds of store never import each other }
            - { pkg: syncpipe/internal/indices, desc: kinds of store never import each other }
        indices:
          list-mode: lax
          files: ["**/internal/indices/**"]
          deny:
            - { pkg: syncpipe/internal/files, desc: kinds of store never import each other }
            - { pkg: syncpipe/internal/tables, desc: kinds of store never import each other }
        product:
          list-mode: lax
          files: ["$all", "!$test", "!**/internal/lab/**", "!**/internal/e2e/**"]
          deny:
            - { pkg: syncpipe/internal/lab, desc: the lab is not part of the product }
            - { pkg: github.com/hanwen/go-fuse, desc: for tests and benchmarks only }
            - { pkg: github.com/rogpeppe/go-internal, desc: for tests and benchmarks only }
            - { pkg: github.com/Shopify/toxiproxy, desc: for tests and benchmarks only }
            - { pkg: pgregory.net/rapid, desc: for tests and benchmarks only }
