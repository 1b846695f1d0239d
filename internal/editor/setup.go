package editor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/pkg/contract"
)

// Berth has no login. What the protocol calls authentication is having a model to talk to.

const howToSetUp = "Run `berth` in a terminal and type /providers. Or set ANTHROPIC_API_KEY, OPENAI_API_KEY, " +
	"OPENAI_BASE_URL, GEMINI_API_KEY or OLLAMA_HOST in the editor's settings for this agent."

// setupMethod has the editor open Berth in a terminal if it can, and otherwise says what to run.
func (s *Server) setupMethod(inTerminal bool) acp.AuthMethod {
	const id, name = "provider", "Add a model provider"
	if inTerminal {
		return acp.AuthMethod{Terminal: &acp.AuthMethodTerminalInline{
			Type: "terminal", Id: id, Name: name, Args: s.SetupArgs, Description: new("Opens Berth: type /providers there, and then /quit."),
		}}
	}
	return acp.AuthMethod{Agent: &acp.AuthMethodAgent{Id: id, Name: name, Description: new(howToSetUp)}}
}

// Authenticate implements [acp.Agent]. It succeeds once the user has done what the method says.
func (s *Server) Authenticate(ctx context.Context, _ acp.AuthenticateRequest) (_ acp.AuthenticateResponse, err error) {
	defer explain(&err)
	if err = s.ready(ctx); err == nil {
		_, err = s.startingIn(ctx, contract.Temporary)
	}
	return acp.AuthenticateResponse{}, err
}

// Logout implements [acp.Agent]. It is not on offer.
func (s *Server) Logout(context.Context, acp.LogoutRequest) (acp.LogoutResponse, error) {
	return acp.LogoutResponse{}, acp.NewMethodNotFound(acp.AgentMethodLogout)
}

// startingIn returns the choices of a new task in a project. It fails if there is neither a provider
// nor an outside agent to run a prompt, or if the agent that was asked for cannot.
func (s *Server) startingIn(ctx context.Context, project contract.Group) (contract.Choices, error) {
	c := s.starting
	// An older host has no outside agents.
	outside, _ := contract.AgentsList.Call(ctx, s.host, contract.AgentListParams{CommandScope: contract.CommandScope{ProjectPath: string(project)}})
	if c.Agent != "" && c.Agent != contract.BuiltinAgent {
		agent, err := outside.Find(c.Agent)
		c.Agent = agent.Name
		return c, err
	}
	providers, err := s.providers(ctx)
	if err == nil && len(providers) == 0 && !slices.ContainsFunc(outside.Agents, installed) {
		err = contract.CodeNoProvider.Errorf("Berth has no model provider yet. %s", howToSetUp)
	}
	return c, err
}

func (s *Server) providers(ctx context.Context) ([]contract.Provider, error) {
	list, err := contract.ProvidersList.Call(ctx, s.host, contract.ProviderQuery{IncludeEnvironment: true, IncludeDisabled: new(false)})
	return list.Providers, err
}

func installed(agent contract.AgentInfo) bool { return agent.Unavailable == "" }

// checkNoLoop fails if Berth is its own agent's agent on one data folder, which would never end.
func (s *Server) checkNoLoop() error {
	clientIsBerth := valueOf(s.hello.Load().ClientInfo).Name == contract.BuiltinAgent
	if !s.Nested || !clientIsBerth || s.starting.Agent == contract.BuiltinAgent {
		return nil
	}
	return contract.CodeInvalidParams.Errorf("berth acp would be its own agent without end: add --agent %s to its args in config.toml", contract.BuiltinAgent)
}

// modelPatience is how long the first threads wait for a list of models.
const modelPatience = time.Second

// beginDiscovery has each provider list its models, because an editor shows its picker from the
// start. The channel is closed when all have answered, or after [modelPatience].
func (s *Server) beginDiscovery() <-chan struct{} {
	waiting, done := context.WithTimeout(s.life, modelPatience)
	go func() {
		defer done()
		providers, _ := s.providers(s.life)
		var asked sync.WaitGroup
		for _, p := range providers {
			// A provider that is down keeps the models that it listed last.
			asked.Go(func() {
				_, _ = contract.ProvidersDiscoverModels.Call(s.life, s.host, contract.ProviderParams{ID: p.ID})
			})
		}
		asked.Wait()
	}()
	return waiting.Done()
}
