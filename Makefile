GO      ?= go
PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
# PLATFORMS and DISTFLAGS are for make dist.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DISTFLAGS ?= -trimpath
# RACE is for make race: the packages whose goroutines share memory. The renderers and internal/cli are
# left out, because they would compile a browser's protocol and every program a second time.
RACE ?= ./pkg/contract/... ./internal/host ./internal/engine/... ./internal/transport/... ./internal/storage \
	./internal/tasks/... ./internal/tools/... ./internal/kit/... ./internal/settings/... ./internal/workdir/...

EXE       = $(shell $(GO) env GOEXE)
RENDERERS = $(notdir $(wildcard plugins/renderer-*))
STAMP     = -X main.version=$(VERSION)
# Only some shells expand the ~ in PREFIX=~/.local.
ROOT      = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
BINDIR    = $(ROOT)/bin
SHAREDIR  = $(ROOT)/share

export CGO_ENABLED ?= 0

.PHONY: build run test promises race soak interop bench install uninstall dist clean

# Go knows what has changed, and leaves a binary that is current alone.
build:
	$(GO) build -buildvcs=false -ldflags '$(STAMP)' -o bin/berth$(EXE) ./cmd/host
	$(if $(RENDERERS),$(GO) build -buildvcs=false -o bin/ $(addprefix ./plugins/,$(RENDERERS)))

# make run ARGS='-r web'
run: build
	@exec bin/berth $(ARGS)

# A test that lacks a program, such as a browser, says so in BERTH_SKIP_LOG.
test:
	@export BERTH_SKIP_LOG=$$(mktemp); $(GO) test -timeout 20m ./...; status=$$?; \
	if [ -s "$$BERTH_SKIP_LOG" ]; then printf '\n==== SKIPPED ====\n'; sort -u "$$BERTH_SKIP_LOG"; fi; \
	rm -f "$$BERTH_SKIP_LOG"; exit $$status

# The quick guards of the two promises. make test runs the slow ones, in internal/dev/promises.
promises:
	$(GO) -C internal/dev/apidiff run .
	$(GO) test ./internal/dev/promises -skip 'ReleasedRenderers|BrokenHost'

# The race detector needs a C compiler. The tests that kill processes, run the compiler or chew through
# megabytes are slow under it, and are left out.
race:
	CGO_ENABLED=1 $(GO) test -race -vet=off -timeout 20m -skip 'Kill|Recipe|LargeImage|HugeLine|MiddleThatIsNotRead|AgainAndAgain|PlainScan' $(RACE)

# Long runs that kill the store, and the process that owns it, again and again.
soak:
	BERTH_KILLS=500 $(GO) test -count=1 -timeout 1h -p 1 ./internal/storage/...
	BERTH_KILLS=500 $(GO) test -count=1 -timeout 1h -run KillOwners ./internal/cli
	BERTH_KILLS=500 $(GO) test -count=1 -timeout 1h -run Kills ./internal/workdir/worktree

# Real peers, installed from npm and conda-forge with micromamba. make interop ARGS='-run Everything'
interop:
	$(GO) test -tags interop -count=1 -timeout 30m -v ./internal/dev/interop $(ARGS)

# make bench ARGS='-sizes 10000 -rows read,search'; see docs/performance.md.
bench: build
	@$(GO) run ./internal/dev/bench $(ARGS)

install: build
	install -d '$(BINDIR)' '$(SHAREDIR)/bash-completion/completions' '$(SHAREDIR)/zsh/site-functions' '$(SHAREDIR)/fish/vendor_completions.d'
	install -m 755 $(addprefix bin/,berth $(RENDERERS)) '$(BINDIR)'
	bin/berth completion bash > '$(SHAREDIR)/bash-completion/completions/berth'
	bin/berth completion zsh > '$(SHAREDIR)/zsh/site-functions/_berth'
	bin/berth completion fish > '$(SHAREDIR)/fish/vendor_completions.d/berth.fish'

uninstall:
	rm -f $(foreach program,berth $(RENDERERS),'$(BINDIR)/$(program)')
	rm -f '$(SHAREDIR)/bash-completion/completions/berth' '$(SHAREDIR)/zsh/site-functions/_berth' '$(SHAREDIR)/fish/vendor_completions.d/berth.fish'

dist: build
	$(GO) run ./internal/dev/dist -version '$(or $(VERSION),dev)' -flags '$(DISTFLAGS)' $(PLATFORMS)

clean:
	rm -rf bin dist
