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
      # staticcheck knows the tags of encoding/json, and this one is go-json-experiment's.
      - linters: [staticcheck]
        path: internal/report/document\.go
        text: 'unknown `embed` tag option'

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    # The layers. In lax mode an import passes unless it is denied, and the longer prefix wins.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["**/internal/{wire,spill,parts,child,certs,localpath,decimal,canonjson}/**", "!$test"]
          allow: [syncpipe/internal/decimal]
          deny:
            - { pkg: syncpipe/, desc: these lie below everything else }
        flags:
          list-mode: lax
          files: ["**/internal/**", "!**/cmd/**", "!**/internal/{cli,lab,e2e}/**"]
          deny:
            - { pkg: syncpipe/internal/cli, desc: only cmd knows the command line; take plain Options }
            - { pkg: github.com/alecthomas/kong, desc: flags live in cmd }
        cli:
          list-mode: lax
          files: ["**/internal/{cli,report}/**"]
          deny:
            - { pkg: syncpipe/internal/finder, desc: this lies below the stages }
            - { pkg: syncpipe/internal/batcher, desc: this lies below the stages }
            - { pkg: syncpipe/internal/applier, desc: this lies below the stages }
        batcher:
          list-mode: lax
          files: ["**/internal/batcher/**"]
          deny:
            - { pkg: syncpipe/internal/applier, desc: the applier uses the batcher }
        finders:
          list-mode: lax
          files:
            - "**/cmd/{find-diff,tblhash,esdump}/**"
            - "**/internal/finder/**"
            - "**/internal/*/compare/**"
            - "**/internal/files/{scan,rsyncscan,secondlook,hardlinks,listing,split,livejob,watch}/**"
            - "**/internal/tables/mysql/{reader,binlog}/**"
            - "**/internal/indices/{backup,schema,seqno}/**"
          deny:
            - { pkg: syncpipe/internal/applier, desc: a finder never writes }
            - { pkg: syncpipe/internal/files/repair, desc: a finder never writes }
            - { pkg: syncpipe/internal/files/rsynccopier, desc: a finder never writes }
            - { pkg: syncpipe/internal/tables/repair, desc: a finder never writes }
            - { pkg: syncpipe/internal/tables/mysql/writer, desc: a finder never writes }
            - { pkg: syncpipe/internal/indices/repair, desc: a finder never writes }
        repairs:
          list-mode: lax
          files: ["**/internal/*/repair/**", "**/internal/files/*copier/**", "**/internal/tables/mysql/writer/**"]
          deny:
            - { pkg: syncpipe/internal/finder, desc: a repair knows only the records }
            - { pkg: syncpipe/internal/files/compare, desc: a repair knows only the records }
            - { pkg: syncpipe/internal/tables/compare, desc: a repair knows only the records }
            - { pkg: syncpipe/internal/indices/compare, desc: a repair knows only the records }
        copier:
          list-mode: lax
          files: ["**/internal/files/repair/**"]
          allow: [syncpipe/internal/files/rsyncopts]
          deny:
            - { pkg: syncpipe/internal/files/rsync, desc: the repair copies through a Copier }
        sql:
          list-mode: lax
          files: ["$all", "!$test", "!**/internal/tables/mysql/**", "!**/internal/{lab,e2e}/**"]
          deny:
            - { pkg: database/sql, desc: SQL lives in tables/mysql }
            - { pkg: github.com/go-sql-driver/mysql, desc: the driver lives in tables/mysql }
            - { pkg: github.com/go-mysql-org/go-mysql, desc: the log's reader lives in tables/mysql }
        serverless:
          list-mode: lax
          files: ["**/internal/tables/*.go", "**/internal/tables/compare/rowdiff/**", "**/internal/tables/repair/**", "!$test"]
          allow: [syncpipe/internal/tables/mysql/ddl]
          deny:
            - { pkg: syncpipe/internal/tables/mysql, desc: decisions reach a server through tables.Reader or tables.Tx }
        plumbing:
          list-mode: lax
          files: ["**/internal/{cli,report,finder,batcher,applier}/**"]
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
