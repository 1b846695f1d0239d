package storage

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestRoomIsMadeForBadgersFiles(t *testing.T) {
	makeRoomForFiles(600)
	_, status, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))), "FDSize:")
	var size int
	if must(fmt.Sscan(status, &size)); size < 600 {
		t.Errorf("there is room for %d files", size)
	}
}
