package host

import (
	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireSessions() error {
	h.capabilities = append(h.capabilities, "sessions", "turns", "notifications",
		"sessionVersions", "sessionIds", "sessionPages", "sessionUpdate", "transcriptWindows", "drafts", "attachments")
	t, s := h.table, h.sessions
	rpc.HandleJSON(t, contract.SessionList, s.ListJSON)
	rpc.HandleJSON(t, contract.SessionGet, s.GetJSON)
	rpc.Handle(t, contract.SessionCreate, s.Create)
	rpc.Handle(t, contract.SessionRename, s.Rename)
	rpc.Handle(t, contract.SessionConfigure, s.Configure)
	rpc.Handle(t, contract.SessionFork, s.Fork)
	rpc.Handle(t, contract.SessionImport, s.Import)
	rpc.Handle(t, contract.SessionGetScratchPath, s.GetScratchPath)
	rpc.Handle(t, contract.SessionAppendMessage, s.AppendMessage)
	rpc.Handle(t, contract.SessionReplaceMessages, s.ReplaceMessages)
	rpc.Handle(t, contract.SessionAppendCompaction, s.AppendCompaction)
	rpc.Handle(t, contract.SessionSaveRevision, s.SaveRevision)
	rpc.Handle(t, contract.SessionListRevisions, s.ListRevisions)
	rpc.Handle(t, contract.SessionActivateRevision, s.ActivateRevision)
	rpc.Handle(t, contract.SessionSaveActiveRevision, s.SaveActiveRevision)
	rpc.Handle(t, contract.SessionBeginTurn, s.BeginTurn)
	rpc.Handle(t, contract.SessionEndTurn, s.EndTurn)

	rpc.Handle(t, contract.NotificationList, s.ListNotifications)
	rpc.Handle(t, contract.NotificationMarkRead, s.MarkRead)
	rpc.Handle(t, contract.NotificationMarkAllRead, s.MarkAllRead)
	rpc.Handle(t, contract.NotificationClear, s.ClearNotifications)
	rpc.Handle(t, contract.DraftsSet, s.SetDraft)
	rpc.Handle(t, contract.DraftsGet, s.GetDraft)
	rpc.Handle(t, contract.AttachmentsPut, h.attachments.Put)
	rpc.Handle(t, contract.AttachmentsGet, h.attachments.Get)
	return nil
}

// wireSetup adds the methods for projects, settings, providers and their keys.
func (h *Host) wireSetup() error {
	h.capabilities = append(h.capabilities, "providers", "secrets", "environmentProviders", "modelFacts", "projectUpdate", "projectRelink", "config")
	t := h.table
	rpc.Handle(t, contract.WorkspaceGet, h.projects.GetWorkspace)
	rpc.Handle(t, contract.WorkspaceSet, h.projects.SetWorkspace)
	rpc.Handle(t, contract.WorkspaceClear, h.projects.ClearWorkspace)
	rpc.Handle(t, contract.ProjectsList, h.projects.List)
	rpc.Handle(t, contract.ProjectsUpdate, h.projects.Update)
	rpc.Handle(t, contract.ProjectsRelink, h.projects.Relink)

	rpc.Handle(t, settings.MethodGet, h.settings.All)
	rpc.Handle(t, settings.MethodSet, h.settings.Set)
	rpc.Handle(t, contract.ConfigGet, h.getConfig)
	rpc.Handle(t, contract.ConfigTrust, h.trust)
	rpc.Handle(t, contract.CommandShellsList, h.settings.Shells)

	rpc.Handle(t, contract.ProvidersCreate, h.catalog.Create)
	rpc.Handle(t, contract.ProvidersUpdate, h.catalog.Update)
	rpc.Handle(t, contract.ProvidersGet, h.catalog.Get)
	rpc.Handle(t, contract.ProvidersList, h.catalog.List)
	rpc.Handle(t, contract.ProvidersDelete, h.catalog.Delete)
	rpc.Handle(t, contract.ProvidersCacheModels, h.catalog.CacheModels)
	rpc.Handle(t, contract.ProvidersListModels, h.catalog.ListModels)
	rpc.Handle(t, contract.ProvidersDiscoverModels, h.catalog.DiscoverModels, rpc.Waits)
	rpc.Handle(t, contract.ProvidersDescribeModel, h.catalog.DescribeModel)
	rpc.Handle(t, contract.ProvidersPresets, h.catalog.Presets)
	rpc.Handle(t, contract.ProvidersTestConnection, h.catalog.TestConnection)
	rpc.Handle(t, contract.ProvidersGetSecret, h.catalog.GetKey, rpc.Secret)
	rpc.Handle(t, contract.SecretsGetForRuntime, h.catalog.GetSecret, rpc.Secret)
	rpc.Handle(t, contract.SecretsSet, h.catalog.SetSecret)
	rpc.Handle(t, contract.SecretsHas, h.catalog.HasSecret)
	rpc.Handle(t, contract.SecretsDelete, h.catalog.DeleteSecret)
	return nil
}
