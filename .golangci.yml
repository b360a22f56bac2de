version: "2"

linters:
  default: standard
  disable: [govet] # scripts/lint runs go vet itself
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, rowserrcheck, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    # A package imports only those that docs/architecture.md lists before it, and its own parent.
    depguard:
      rules:
        panics:
          list-mode: lax
          files: ["${base-path}/internal/panics/**", "!$test"]
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        schema:
          list-mode: lax
          files: ["${base-path}/schema/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        report:
          list-mode: lax
          files: ["${base-path}/report/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        rules:
          list-mode: lax
          files: ["${base-path}/rules/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        tomledit:
          list-mode: lax
          files: ["${base-path}/internal/tomledit/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        parquet:
          list-mode: lax
          files: ["${base-path}/internal/parquet/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        shelf:
          list-mode: lax
          files: ["${base-path}/internal/shelf/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        bundle:
          list-mode: lax
          files: ["${base-path}/bundle/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        sqlgen:
          list-mode: lax
          files: ["${base-path}/sqlgen/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        engine:
          list-mode: lax
          files: ["${base-path}/engine/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/engine/internal
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        resolver:
          list-mode: lax
          files: ["${base-path}/resolver/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        picker:
          list-mode: lax
          files: ["${base-path}/picker/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/picker/internal
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        callback:
          list-mode: lax
          files: ["${base-path}/callback/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        formula:
          list-mode: lax
          files: ["${base-path}/internal/formula/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        transform:
          list-mode: lax
          files: ["${base-path}/internal/transform/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        fingerprint:
          list-mode: lax
          files: ["${base-path}/internal/fingerprint/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/media
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        media:
          list-mode: lax
          files: ["${base-path}/internal/media/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        ledger:
          list-mode: lax
          files: ["${base-path}/internal/ledger/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        state:
          list-mode: lax
          files: ["${base-path}/internal/state/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        keyring:
          list-mode: lax
          files: ["${base-path}/internal/keyring/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        merge:
          list-mode: lax
          files: ["${base-path}/internal/merge/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
            - github.com/synch4go/synch/internal/state
            - github.com/synch4go/synch/internal/keyring
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        tabulate:
          list-mode: lax
          files: ["${base-path}/internal/tabulate/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
            - github.com/synch4go/synch/internal/state
            - github.com/synch4go/synch/internal/keyring
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        exporter:
          list-mode: lax
          files: ["${base-path}/internal/exporter/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
            - github.com/synch4go/synch/internal/state
            - github.com/synch4go/synch/internal/keyring
            - github.com/synch4go/synch/internal/merge
            - github.com/synch4go/synch/internal/tabulate
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        importer:
          list-mode: lax
          files: ["${base-path}/internal/importer/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
            - github.com/synch4go/synch/internal/state
            - github.com/synch4go/synch/internal/keyring
            - github.com/synch4go/synch/internal/merge
            - github.com/synch4go/synch/internal/tabulate
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        backstage:
          list-mode: lax
          files: ["${base-path}/internal/backstage/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
            - github.com/synch4go/synch/internal/state
            - github.com/synch4go/synch/internal/keyring
            - github.com/synch4go/synch/internal/merge
            - github.com/synch4go/synch/internal/tabulate
            - github.com/synch4go/synch/internal/exporter
            - github.com/synch4go/synch/internal/importer
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        site:
          list-mode: lax
          files: ["${base-path}/site/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
            - github.com/synch4go/synch/internal/state
            - github.com/synch4go/synch/internal/keyring
            - github.com/synch4go/synch/internal/merge
            - github.com/synch4go/synch/internal/tabulate
            - github.com/synch4go/synch/internal/exporter
            - github.com/synch4go/synch/internal/importer
            - github.com/synch4go/synch/internal/backstage
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        jobs:
          list-mode: lax
          files: ["${base-path}/internal/jobs/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
            - github.com/synch4go/synch/internal/state
            - github.com/synch4go/synch/internal/keyring
            - github.com/synch4go/synch/internal/merge
            - github.com/synch4go/synch/internal/tabulate
            - github.com/synch4go/synch/internal/exporter
            - github.com/synch4go/synch/internal/importer
            - github.com/synch4go/synch/internal/backstage
            - github.com/synch4go/synch/site
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        server:
          list-mode: lax
          files: ["${base-path}/internal/server/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
            - github.com/synch4go/synch/internal/state
            - github.com/synch4go/synch/internal/keyring
            - github.com/synch4go/synch/internal/merge
            - github.com/synch4go/synch/internal/tabulate
            - github.com/synch4go/synch/internal/exporter
            - github.com/synch4go/synch/internal/importer
            - github.com/synch4go/synch/internal/backstage
            - github.com/synch4go/synch/site
            - github.com/synch4go/synch/internal/jobs
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        cluster:
          list-mode: lax
          files: ["${base-path}/internal/cluster/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
            - github.com/synch4go/synch/internal/state
            - github.com/synch4go/synch/internal/keyring
            - github.com/synch4go/synch/internal/merge
            - github.com/synch4go/synch/internal/tabulate
            - github.com/synch4go/synch/internal/exporter
            - github.com/synch4go/synch/internal/importer
            - github.com/synch4go/synch/internal/backstage
            - github.com/synch4go/synch/site
            - github.com/synch4go/synch/internal/jobs
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]
        cmd:
          list-mode: lax
          files: ["${base-path}/cmd/**", "!$test"]
          allow:
            - github.com/synch4go/synch/internal/panics
            - github.com/synch4go/synch/schema
            - github.com/synch4go/synch/report
            - github.com/synch4go/synch/rules
            - github.com/synch4go/synch/internal/tomledit
            - github.com/synch4go/synch/internal/parquet
            - github.com/synch4go/synch/internal/shelf
            - github.com/synch4go/synch/bundle
            - github.com/synch4go/synch/sqlgen
            - github.com/synch4go/synch/engine$
            - github.com/synch4go/synch/resolver
            - github.com/synch4go/synch/picker$
            - github.com/synch4go/synch/callback
            - github.com/synch4go/synch/internal/formula
            - github.com/synch4go/synch/internal/transform
            - github.com/synch4go/synch/internal/fingerprint
            - github.com/synch4go/synch/internal/media
            - github.com/synch4go/synch/internal/ledger
            - github.com/synch4go/synch/internal/state
            - github.com/synch4go/synch/internal/keyring
            - github.com/synch4go/synch/internal/merge
            - github.com/synch4go/synch/internal/tabulate
            - github.com/synch4go/synch/internal/exporter
            - github.com/synch4go/synch/internal/importer
            - github.com/synch4go/synch/internal/backstage
            - github.com/synch4go/synch/site
            - github.com/synch4go/synch/internal/jobs
            - github.com/synch4go/synch/internal/server
            - github.com/synch4go/synch/internal/cluster
            - github.com/synch4go/synch/cmd$
          deny: [{pkg: github.com/synch4go/synch, desc: it is not in an earlier layer}]

issues:
  max-same-issues: 0
