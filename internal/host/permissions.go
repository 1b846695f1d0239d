package host

import (
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wirePermissions() {
	h.permissions = &permission.Service{
		Store: h.store, Bus: h.bus, Sessions: h.sessions,
		Config: func(project contract.Group) permission.Config { return permission.ConfigOf(h.settings.For(project)) },
	}
	h.settings.Declare(permission.Section{})
	h.settings.OnChange(h.permissions.Reconsider)
	h.projects.OnRelink(permission.MoveRules)
	h.capabilities = append(h.capabilities, "rulePatterns")

	rpc.Handle(h.table, contract.PermissionsResolve, uncancelled(func(p contract.ResolveParams) (contract.OK, error) {
		return contract.OK{OK: true}, h.permissions.Resolve(p)
	}))
	rpc.Handle(h.table, contract.PermissionsSetMode, uncancelled(func(p contract.PermissionModeParams) (result contract.SessionResult, err error) {
		if err = h.permissions.SetMode(p.SessionID, p.PermissionMode); err == nil {
			result.Session, err = h.sessions.Summary(p.SessionID)
		}
		return result, err
	}))
	rpc.Handle(h.table, contract.PermissionsListSessionGrants, infallible(func(p contract.BySession) contract.Grants {
		return contract.Grants{Grants: h.permissions.Grants(p.SessionID)}
	}))
	rpc.Handle(h.table, contract.PermissionsClearSessionGrants, infallible(func(p contract.BySession) contract.OK {
		h.permissions.ClearGrants(p.SessionID)
		return contract.OK{OK: true}
	}))
	rpc.Handle(h.table, contract.PermissionsListRules, uncancelled(func(p contract.ByPath) (contract.Rules, error) {
		project, err := h.projects.Find(p.Path)
		if err != nil {
			return contract.Rules{}, err
		}
		return h.permissions.Rules(project)
	}))
	rpc.Handle(h.table, contract.PermissionsAddRule, uncancelled(func(p contract.RuleRef) (contract.OK, error) {
		project, err := h.projects.Find(p.Path)
		if err == nil {
			err = h.permissions.AddRules(project, p.Deny, p.Command)
		}
		return contract.OK{OK: err == nil}, err
	}))
	rpc.Handle(h.table, contract.PermissionsDeleteRule, uncancelled(func(p contract.RuleRef) (result contract.OK, err error) {
		project, err := h.projects.Find(p.Path)
		if err == nil {
			result.OK, err = h.permissions.DeleteRule(project, p.Deny, p.Command)
		}
		return result, err
	}))
}
