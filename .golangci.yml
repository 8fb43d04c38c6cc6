version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, durationcheck, errname, errorlint, gocritic, intrange, misspell, nilnil, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [analyzer, analyzers, initializing, normalize, initialize, color, unrecognized]
    depguard:
      rules:
        model:
          files: ["**/model/*.go", "!$test"]
          deny: [{pkg: github.com/rdmawatch, desc: the vocabulary imports nothing of ours}]
        lower-layers:
          files: ["**/rdma/**", "**/rules/*.go", "**/store/*.go"]
          deny:
            - {pkg: github.com/rdmawatch/rdmawatch/agent, desc: imports point towards model}
            - {pkg: github.com/rdmawatch/rdmawatch/analyzer, desc: imports point towards model}
        agent:
          files: ["**/agent/**"]
          deny: [{pkg: github.com/rdmawatch/rdmawatch/analyzer, desc: only the CLI wires agent and analyzer together}]
        analyzer:
          files: ["**/analyzer/**"]
          deny: [{pkg: github.com/rdmawatch/rdmawatch/agent, desc: only the CLI wires agent and analyzer together}]
        engine:
          files: ["**/analyzer/internal/engine/*.go", "!$test"]
          deny:
            - {pkg: os, desc: the engine does no I/O}
            - {pkg: io, desc: the engine does no I/O}
            - {pkg: net/http, desc: the engine does no I/O}
            - {pkg: log, desc: the engine does no I/O}
            - {pkg: sync, desc: the engine has no goroutines}
        nats:
          files: ["!**/internal/bus/*.go", "!$test"]
          deny: [{pkg: github.com/nats-io, desc: NATS sits behind internal/bus}]
        viper:
          files: ["!**/internal/config/*.go"]
          deny: [{pkg: github.com/spf13/viper, desc: Viper sits behind internal/config}]
        rdmamap:
          files: ["!**/rdma/internal/discover/*.go"]
          deny: [{pkg: github.com/Mellanox/rdmamap, desc: rdmamap sits behind rdma/internal/discover}]
        badger:
          files: ["!**/store/*.go"]
          deny: [{pkg: github.com/dgraph-io, desc: Badger sits behind store}]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
