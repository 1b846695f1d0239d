package main

import (
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestListensOnLoopbackUnlessTold(t *testing.T) {
	if opts, err := parseOptions(nil); err != nil || opts != (options{listen: "127.0.0.1:0", open: true}) {
		t.Errorf("the defaults are %+v, %v", opts, err)
	}
	for given, want := range map[string]string{
		"7420": "127.0.0.1:7420", ":7420": "127.0.0.1:7420", " 127.0.0.1:7420 ": "127.0.0.1:7420",
		"http://localhost:7420/": "localhost:7420", "[::1]:7420": "[::1]:7420", "0.0.0.0:7420": "0.0.0.0:7420",
	} {
		if opts, err := parseOptions(map[string]string{"listen": given}); err != nil || opts.listen != want {
			t.Errorf("listen=%s gives %q, %v", given, opts.listen, err)
		}
	}
}

func TestBadOptionNamesTheWayOut(t *testing.T) {
	for option, want := range map[string]string{
		"listen=": "127.0.0.1:7420", "listen=localhost": "127.0.0.1:7420", "listen=70000": "127.0.0.1:7420",
		"task=": "id, or its address", "task=http://127.0.0.1:1/": "id, or its address",
		"open=maybe": "true or false", "port=7420": "listen=HOST:PORT",
	} {
		name, value, _ := strings.Cut(option, "=")
		if _, err := parseOptions(map[string]string{name: value}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", option, err)
		}
	}
}

func TestThePrintedAddressCanLeadToATask(t *testing.T) {
	for given, want := range map[string]string{
		"a1": "/task/a1?token=T", " http://127.0.0.1:1/task/a1?token=old ": "/task/a1?token=T",
		"http://localhost:1/task/a1?message=m&find=x": "/task/a1?message=m&find=x&token=T",
	} {
		if opts, err := parseOptions(map[string]string{"task": given}); err != nil || opts.entrance("T") != want {
			t.Errorf("task=%s gives %q, %v", given, opts.entrance("T"), err)
		}
	}
}

func TestWarnsBeyondLoopback(t *testing.T) {
	for ip, want := range map[string]struct {
		host  string
		warns bool
	}{
		"127.0.0.1": {"127.0.0.1", false}, "::1": {"[::1]", false},
		"0.0.0.0": {"127.0.0.1", true}, "::": {"127.0.0.1", true}, "192.0.2.1": {"192.0.2.1", true},
	} {
		url, lines := greeting(net.TCPAddr{IP: net.ParseIP(ip), Port: 7420}, options{}.entrance("T"))
		said := strings.Join(lines, "\n")
		if url != "http://"+want.host+":7420/?token=T" || !strings.Contains(said, url) || strings.Contains(said, "Warning") != want.warns {
			t.Errorf("on %s the address is %s, and it says %q", ip, url, said)
		}
	}
}

func TestTokenStaysOffTheBrowsersCommandLine(t *testing.T) {
	const url = "http://127.0.0.1:7420/?token=secret"
	path, err := writeLaunchPage(url)
	if err != nil {
		t.Fatal(err)
	}
	defer os.Remove(path)
	if command := browserCommand(path).String(); strings.Contains(command, "secret") {
		t.Errorf("the command is %s", command)
	}
	if page, _ := os.ReadFile(path); !strings.Contains(string(page), "url="+url) {
		t.Errorf("the page is %s", page)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the page has mode %v", info.Mode())
	}
}
