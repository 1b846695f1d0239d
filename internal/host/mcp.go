package host

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/internal/tools/mcp"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

type handler[P, R any] = func(context.Context, P) (R, error)

func (h *Host) wireMCP() error {
	s := mcp.New(mcp.Options{
		Store: h.store, Secrets: h.secrets, Settings: h.settings, Commands: h.commands, Sessions: h.sessions,
		Asker: h.permissions, Attachments: h.attachments, Log: h.log.Named("mcp"), Version: h.config.Version,
	})
	h.mcp, h.tools.Sources, h.capabilities = s, append(h.tools.Sources, s), append(h.capabilities, "mcp")
	h.onClose(s.Close)
	h.projects.OnRelink(mcp.MoveProject)
	h.wireHolds()
	byName := func(act func(context.Context, contract.Group, string) error) handler[contract.MCPRef, contract.OK] {
		return func(ctx context.Context, p contract.MCPRef) (contract.OK, error) {
			project, err := h.projects.Find(p.Path)
			if err == nil {
				err = act(ctx, project, p.Name)
			}
			return contract.OK{OK: err == nil}, err
		}
	}
	rpc.Handle(h.table, contract.MCPRemove, byName(s.Remove))
	rpc.Handle(h.table, contract.MCPLogout, byName(s.Logout))
	rpc.Handle(h.table, contract.MCPAwaitLogin, byName(s.AwaitLogin), rpc.Waits)
	rpc.Handle(h.table, contract.MCPAdd, func(ctx context.Context, p contract.MCPAddParams) (contract.OK, error) {
		return byName(func(_ context.Context, project contract.Group, name string) error {
			return s.Add(project, name, p.Server)
		})(ctx, p.MCPRef)
	})
	rpc.Handle(h.table, contract.MCPLogin, func(ctx context.Context, p contract.MCPLoginParams) (page contract.MCPLoginPage, err error) {
		project, err := h.projects.Find(p.Path)
		if err == nil {
			page.URL, err = s.Login(ctx, project, p.Name, p.Browser)
		}
		return page, err
	}, rpc.Waits)
	rpc.Handle(h.table, contract.MCPList, func(ctx context.Context, p contract.MCPListParams) (list contract.MCPStatusList, err error) {
		project, err := h.projects.Find(p.Path)
		if err == nil {
			list.Servers = s.List(ctx, project, p.Start)
		}
		return list, err
	}, rpc.Waits)
	return nil
}

// withResourceNames offers the resources of servers after a project's files, or before them once a colon is typed.
func (h *Host) withResourceNames(files handler[contract.CompleteParams, contract.FileList]) handler[contract.CompleteParams, contract.FileList] {
	const fewResources, defaultLimit = 3, 20
	return func(ctx context.Context, p contract.CompleteParams) (contract.FileList, error) {
		list, err := files(ctx, p)
		if err != nil || p.ProjectPath == "" {
			return list, err
		}
		resources, room := h.mcp.Complete(ctx, contract.GroupOf(p.ProjectPath), p.Query), cmp.Or(max(p.Limit, 0), defaultLimit)
		if len(resources) == 0 {
			return list, nil
		} else if strings.Contains(p.Query, ":") {
			list.Paths = slices.Concat(resources, list.Paths)
		} else {
			forFiles := max(1, room-min(len(resources), fewResources))
			list.Paths = slices.Concat(list.Paths[:min(len(list.Paths), forFiles)], resources)
		}
		list.Paths = list.Paths[:min(len(list.Paths), room)]
		return list, nil
	}
}
