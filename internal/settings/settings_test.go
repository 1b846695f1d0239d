package settings

import "testing"

// A release stored any value under a key that it did not know, and Berth may know that key now.
func TestAMistypedStoredSettingCostsOnlyItself(t *testing.T) {
	stored := Values{"spendingLimit": []byte(`"low"`), "defaultModelId": []byte(`"mine"`), "theme": []byte(`"light"`)}
	for range 20 { // a map's order varies
		if s, err := typed(stored); err == nil || s.DefaultModelID != "mine" || s.Theme != "light" || s.SpendingLimit != nil {
			t.Fatalf("got %+v, %v", s, err)
		}
	}
}
