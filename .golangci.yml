version: "2"

run:
  build-tags: [interop]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - funlen
    - gochecknoinits
    - gocognit
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      rules:
        renderers:
          files: ["**/plugins/**", "**/examples/**", "**/pkg/**"]
          deny:
            - pkg: github.com/berth/berth/internal
              desc: renderers and pkg/ use only what a stranger's renderer can
        editor:
          files: ["**/internal/editor/**", "!$test"]
          deny:
            - { pkg: github.com/berth/berth/internal, desc: an editor is a window like any renderer }
        host:
          files: ["${base-path}/cmd/**", "${base-path}/internal/**", "!**/internal/dev/{bench,interop}/**"]
          deny:
            - pkg: github.com/berth/berth/plugins
              desc: the host never imports a renderer
            - { pkg: charm.land/bubbles, desc: the host has no UI library }
            - { pkg: charm.land/bubbletea, desc: the host has no UI library }
            - { pkg: charm.land/lipgloss, desc: the host has no UI library }
            - { pkg: charm.land/glamour, desc: the host has no UI library }
            - { pkg: github.com/alecthomas/chroma, desc: it costs 20 ms at start }
        contract:
          files: ["**/pkg/contract/*.go", "**/pkg/contract/contracttest/*.go"]
          deny:
            - { pkg: google.golang.org/grpc, desc: gRPC belongs to pkg/contract/plugin }
            - { pkg: github.com/hashicorp/go-plugin, desc: go-plugin belongs to pkg/contract/plugin }
        kit:
          files: ["**/internal/kit/**"]
          list-mode: lax
          allow: [github.com/berth/berth/internal/kit]
          deny:
            - { pkg: github.com/berth/berth/internal, desc: the kit knows nothing of Berth }
        services:
          files: ["**/internal/{commands,models,settings,storage,tasks,tools,transport}/**", "!$test"]
          deny:
            - { pkg: github.com/berth/berth/internal/engine, desc: a service works for any engine }
            - { pkg: github.com/berth/berth/internal/host, desc: the host wires the services }
        scheduler:
          files: ["**/internal/engine/*.go", "!$test"]
          deny:
            - { pkg: github.com/berth/berth/internal/engine/agent, desc: the scheduler knows no engine }
            - { pkg: github.com/berth/berth/internal/models, desc: only an engine talks to models }
        badger:
          files: ["!**/internal/storage/**"]
          deny:
            - { pkg: github.com/dgraph-io/badger, desc: only internal/storage imports Badger }
    forbidigo:
      forbid:
        - pattern: ^time\.Sleep$
          msg: wait on a condition
    funlen:
      lines: 90
      statements: 60
    gocognit:
      min-complexity: 35
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,*testing.B,testing.TB" }]
        - name: error-return
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
