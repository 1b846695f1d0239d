package agent_test

import (
	"fmt"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
)

func TestConformance(t *testing.T) {
	enginetest.Conform(t, enginetest.Subject{
		Start: enginetest.New,
		Write: func(name, content string) string {
			return fmt.Sprintf(`call Write {"path":%q,"content":%q}`, name, content)
		},
		Steers: true,
	})
}
