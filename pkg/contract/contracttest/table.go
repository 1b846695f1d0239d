package contracttest

import (
	"encoding/json"

	"github.com/berth/berth/pkg/contract"
)

// A handler carries a method out, with the host's lock held.
type handler func(params json.RawMessage) (json.RawMessage, *contract.Error)

func (h *Host) table() map[string]handler {
	m := map[string]handler{}
	answer(m, contract.AppHandshake, func(contract.HandshakeParams) contract.Handshake {
		return contract.Handshake{ProtocolVersion: contract.ProtocolVersion, Version: "contracttest", Capabilities: []string{"sessions", "events"}}
	})
	answer(m, contract.EventsSubscribe, func(contract.None) contract.OK { return done() })

	answer(m, contract.SessionCreate, h.create)
	answer(m, contract.SessionList, h.list)
	answer(m, contract.SessionGet, h.get)
	answer(m, contract.SessionRename, h.rename)
	answer(m, contract.SessionDelete, h.delete)
	within(h, m, contract.SessionUpdate, func(p contract.UpdateParams) string { return p.ID }, h.update)
	within(h, m, contract.SessionConfigure, func(p contract.ConfigureParams) string { return p.ID }, h.configure)
	within(h, m, contract.SessionAppendMessage, func(p contract.AppendParams) string { return p.SessionID }, h.appendMessage)
	within(h, m, contract.SessionReplaceMessages, func(p contract.ReplaceParams) string { return p.SessionID }, h.replaceMessages)
	within(h, m, contract.DraftsSet, func(p contract.Draft) string { return p.SessionID }, h.setDraft)
	within(h, m, contract.DraftsGet, func(p contract.BySession) string { return p.SessionID }, h.getDraft)
	within(h, m, contract.AgentPrompt, func(p contract.PromptParams) string { return p.SessionID }, h.prompt)
	within(h, m, contract.AgentAbort, func(p contract.BySession) string { return p.SessionID }, h.abort)
	answer(m, contract.CommandsList, h.listCommands)
	handle(m, contract.CommandsRun, h.runCommand)
	answer(m, contract.SearchQuery, h.search)
	answer(m, contract.AttachmentsPut, h.putAttachment)
	handle(m, contract.AttachmentsGet, h.getAttachment)

	answer(m, contract.WorkspaceSet, h.setWorkspace)
	answer(m, contract.ProjectsList, func(contract.None) contract.ProjectList { return h.projectList() })
	answer(m, contract.ProjectsUpdate, h.updateProject)
	answer(m, contract.FilesComplete, h.completeFiles)
	answer(m, contract.SettingsGet, func(contract.None) contract.Settings { return h.settings })
	answer(m, contract.SettingsSet, h.setSettings)
	answer(m, contract.ProvidersList, func(contract.ProviderQuery) contract.ProviderList {
		return contract.ProviderList{Providers: h.providers}
	})
	answer(m, contract.ProvidersListModels, func(contract.ModelQuery) contract.ModelList { return contract.ModelList{} })
	answer(m, contract.ProvidersCreate, h.createProvider)
	answer(m, contract.ProvidersDelete, h.deleteProvider)
	answer(m, contract.NotificationList, h.listNotifications)
	answer(m, contract.NotificationMarkRead, h.markRead)
	answer(m, contract.NotificationMarkAllRead, func(contract.None) contract.OK { return h.markRead(contract.ByID{}) })
	return m
}

func (h *Host) run(method string, params json.RawMessage) (json.RawMessage, *contract.Error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if run := h.methods[method]; run != nil {
		return run(params)
	}
	unknown := contract.CodeNotFound.Errorf("contracttest has no method %s: test it against a real host, with package testscripts", method)
	unknown.Code = -32601
	return nil, unknown
}

func handle[P, R any](m map[string]handler, method contract.Method[P, R], run func(P) (R, *contract.Error)) {
	m[method.String()] = func(raw json.RawMessage) (json.RawMessage, *contract.Error) {
		var params P
		if len(raw) > 0 {
			if err := json.Unmarshal(raw, &params); err != nil {
				return nil, contract.CodeInvalidParams.Errorf("%s: %v", method, err)
			}
		}
		result, refusal := run(params)
		if refusal != nil {
			return nil, refusal
		}
		return encode(result), nil
	}
}

// answer adds a method that refuses nothing.
func answer[P, R any](m map[string]handler, method contract.Method[P, R], run func(P) R) {
	handle(m, method, func(params P) (R, *contract.Error) { return run(params), nil })
}

// within adds a method that works in a session, and refuses an unknown one.
func within[P, R any](h *Host, m map[string]handler, method contract.Method[P, R], id func(P) string, run func(*session, P) (R, *contract.Error)) {
	handle(m, method, func(params P) (none R, _ *contract.Error) {
		s := h.sessions[id(params)]
		if s == nil {
			return none, contract.CodeNotFound.Errorf("there is no task %q", id(params))
		}
		return run(s, params)
	})
}

func done() contract.OK { return contract.OK{OK: true} }
