package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

// options are the values of berth -o.
type options struct {
	listen string
	open   bool
	// place is what the printed address leads to, if it has a task.
	place contract.Bookmark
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
		case "task":
			// A bookmark counts whatever its port, which was that of an earlier launch.
			if opts.place, _ = view.PlaceAt(value); opts.place.SessionID == "" {
				opts.place = contract.Bookmark{SessionID: value}
			}
			if value == "" || strings.Contains(opts.place.SessionID, "://") {
				return opts, fmt.Errorf("-o task=%s: give a task's id, or its address", value)
			}
		default:
			return opts, fmt.Errorf("the web renderer has no option %q: it has listen=HOST:PORT, open=false and task=ID", name)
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

// entrance returns the path and the query of the address to print.
func (o options) entrance(token string) string {
	page := "/"
	if o.place.SessionID != "" {
		page = view.URLOf(o.place)
	}
	if strings.Contains(page, "?") {
		return page + "&token=" + token
	}
	return page + "?token=" + token
}

// names lists the host names that a browser on the network may know this computer by.
func (o options) names() []string {
	given, _, _ := net.SplitHostPort(o.listen)
	own, _ := os.Hostname() // without one, the address still works
	return []string{given, own}
}
