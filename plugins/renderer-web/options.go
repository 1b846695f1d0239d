package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
)

// options are the values of berth -o.
type options struct {
	listen string
	open   bool
}

func parseOptions(given map[string]string) (opts options, err error) {
	opts = options{listen: "127.0.0.1:0", open: true}
	for name, value := range given {
		switch value = strings.TrimSpace(value); name {
		case "listen":
			if opts.listen, err = parseAddress(value); err != nil {
				return opts, fmt.Errorf("-o listen=%s is no address: give a port, or one such as 127.0.0.1:7420", value)
			}
		case "open":
			if opts.open, err = strconv.ParseBool(value); err != nil {
				return opts, fmt.Errorf("-o open=%s: give true or false", value)
			}
		default:
			return opts, fmt.Errorf("the web renderer has no option %q: it has listen=HOST:PORT and open=false", name)
		}
	}
	return opts, nil
}

// parseAddress reads HOST:PORT, a port alone, or either as a URL. With no host it is
// loopback: the network is listened on only by name.
func parseAddress(text string) (string, error) {
	text = strings.TrimSuffix(strings.TrimPrefix(text, "http://"), "/")
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), err
}

// names lists the host names that a browser on the network may know this computer by.
func (o options) names() []string {
	given, _, _ := net.SplitHostPort(o.listen)
	own, _ := os.Hostname() // without one, the address still works
	return []string{given, own}
}
