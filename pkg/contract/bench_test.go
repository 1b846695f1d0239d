package contract_test

import (
	"fmt"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

// BenchmarkNewTask measures a press and the frame after it, with the host frozen.
func BenchmarkNewTask(b *testing.B) {
	for _, sessions := range []int{100, 10_000, 100_000} {
		b.Run(fmt.Sprint(sessions), func(b *testing.B) {
			host := contracttest.NewHost(b)
			for range sessions {
				if _, err := contract.SessionCreate.Call(b.Context(), host, contract.CreateParams{}); err != nil {
					b.Fatal(err)
				}
			}
			win := host.Open().NewWindow(contract.Temporary)
			contracttest.Await(b, win, func(f contract.Frame) bool { return f.Ready })
			host.Freeze()
			for b.Loop() {
				win.Home(contract.Temporary)
				win.NewTask(contract.Temporary)
				win.Frame()
			}
		})
	}
}
