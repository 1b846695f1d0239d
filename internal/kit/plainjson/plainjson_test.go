package plainjson

import "testing"

func TestAppend(t *testing.T) {
	if got, err := Append([]byte("x="), []string{"<a & b>\n"}); err != nil || string(got) != `x=["<a & b>\n"]` {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := Append(nil, make(chan int)); err == nil {
		t.Error("a channel was encoded")
	}
}
