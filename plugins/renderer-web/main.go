// Command renderer-web is Berth's renderer for the browser. It serves the workbench on a
// local address that only the holder of a token can use. Run it as berth -r web.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/berth/berth/pkg/contract/plugin"
	"github.com/berth/berth/plugins/renderer-web/internal/server"
)

func main() { plugin.Serve(run) }

// saved is what a restarted renderer needs for its open tabs to find it and carry on.
type saved struct {
	Listen string         `json:"listen"`
	Token  string         `json:"token"`
	Tabs   server.Records `json:"tabs"`
}

func run(ctx context.Context, host *plugin.Host) error {
	opts, err := parseOptions(host.Launch.Options)
	if err != nil {
		return err
	}
	state := saved{Listen: opts.listen, Token: rand.Text()}
	restarted := len(host.Launch.State) > 0 && json.Unmarshal(host.Launch.State, &state) == nil
	listener, err := net.Listen("tcp", state.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with -o listen=127.0.0.1:PORT", err)
	}
	defer listener.Close()
	address := listener.Addr().(*net.TCPAddr)
	state.Listen = address.String()
	if err := host.SaveState(state); err != nil {
		return err
	}

	ctx, quit := context.WithCancel(ctx)
	defer quit()
	workbench := server.New(server.Config{
		Bench: host.Bench, Host: host.Client, Group: host.Launch.Group,
		Token: state.Token, Exposed: !address.IP.IsLoopback(), Names: opts.names(),
		Records: state.Tabs, Quit: quit,
		// Saving fails only when the host is gone, which ends ctx.
		Save: func(tabs server.Records) { _ = host.SaveState(saved{state.Listen, state.Token, tabs}) },
	})
	defer workbench.Close()
	web := &http.Server{Handler: workbench, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { web.Close() })

	if !restarted {
		defer announce(host, address, opts.entrance(state.Token), opts.open)()
	}
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// announce tells the user where the page is, and may open it. The result cleans up.
func announce(host *plugin.Host, address *net.TCPAddr, entrance string, open bool) (cleanUp func()) {
	url, lines := greeting(*address, entrance)
	for _, line := range lines {
		host.Notice(line)
	}
	if !open {
		return func() {}
	}
	failed := func(err error) { host.Notice("No browser opened (" + err.Error() + "): open that address yourself.") }
	page, err := writeLaunchPage(url)
	if err != nil {
		failed(err)
		return func() {}
	}
	go func() {
		if err := browserCommand(page).Run(); err != nil {
			failed(err)
		}
	}()
	return func() { os.Remove(page) }
}

// greeting returns the address to open, and the lines to print about it.
func greeting(address net.TCPAddr, entrance string) (url string, lines []string) {
	local := address
	if local.IP.IsUnspecified() {
		local.IP = net.IPv4(127, 0, 0, 1)
	}
	url = "http://" + local.String() + entrance
	lines = []string{"Berth is at " + url}
	if !address.IP.IsLoopback() {
		lines = append(lines, "Warning: "+address.String()+" can be reached from the network, without encryption. "+
			"Whoever has or overhears the token can run commands as you. An SSH tunnel to 127.0.0.1 is safer.")
	}
	return url, lines
}
