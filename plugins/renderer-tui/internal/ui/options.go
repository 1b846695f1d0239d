package ui

import (
	"fmt"
	"strings"
)

// Options are the user's choices about the terminal.
type Options struct {
	// Theme is "dark", "light", or empty to ask the terminal.
	Theme   string
	NoMouse bool
	NoColor bool
}

// ParseOptions reads the values of berth -o.
func ParseOptions(values map[string]string) (Options, error) {
	var o Options
	for key, value := range values {
		switch strings.ToLower(strings.TrimSpace(key) + "=" + strings.TrimSpace(value)) {
		case "theme=auto", "mouse=on", "mouse=true":
		case "theme=dark":
			o.Theme = "dark"
		case "theme=light":
			o.Theme = "light"
		case "mouse=off", "mouse=false":
			o.NoMouse = true
		default:
			return o, fmt.Errorf("the terminal renderer has no option %q: it takes theme=auto|dark|light and mouse=on|off", key+"="+value)
		}
	}
	return o, nil
}
