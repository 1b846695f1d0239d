package contracttest_test

import (
	"testing"
	"testing/synctest"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

func TestHost(t *testing.T) {
	contracttest.TestHost(t, func(t *testing.T) contract.Conn { return contracttest.NewHost(t).Dial() })
}

func TestHoldFailAndCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := contracttest.NewHost(t)
		client := contract.NewClient(host.Dial())
		if _, err := contract.AppHandshake.Call(t.Context(), client, contract.HandshakeParams{}); err != nil {
			t.Fatal(err)
		}
		answers := make(chan error, 2)
		create := func() {
			_, err := contract.SessionCreate.Call(t.Context(), client, contract.CreateParams{})
			answers <- err
		}
		expect := func(stored, answered int) {
			t.Helper()
			synctest.Wait()
			list, _ := contract.SessionList.Call(t.Context(), host, contract.ListParams{})
			if len(list.Sessions) != stored || len(answers) != answered {
				t.Fatalf("%d stored and %d answered, want %d and %d", len(list.Sessions), len(answers), stored, answered)
			}
		}

		run, reply := host.Hold(contract.SessionCreate), host.HoldReplies(contract.SessionCreate)
		go create()
		expect(0, 0)
		run()
		expect(1, 0)
		reply()
		expect(1, 1)

		<-answers
		host.Fail(contract.SessionCreate, contract.CodeDiskFull.Errorf("full"))
		create()
		expect(1, 1)
		if code := contract.CodeOf(<-answers); code != contract.CodeDiskFull {
			t.Errorf("the refusal is %q, want DISK_FULL", code)
		}
		if n := host.Count(contract.SessionCreate); n != 2 {
			t.Errorf("counted %d calls, want 2", n)
		}
	})
}
