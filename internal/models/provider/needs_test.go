package provider

import (
	"net/http"
	"testing"
)

// What is learned lasts, so a word in a passing error must not turn thinking off for good.
func TestOnlyARefusalOfTheRequestsFormTeachesANeed(t *testing.T) {
	for status, teaches := range map[int]bool{
		http.StatusBadRequest: true, http.StatusUnauthorized: false, http.StatusPaymentRequired: false,
		http.StatusRequestTimeout: false, http.StatusTooManyRequests: false, http.StatusServiceUnavailable: false,
	} {
		refusal := new(exchange).refusal(status, nil, complaint{Message: "This tier is served with best effort."})
		if learned := (needs{}).after(refusal, Endpoint{}, "high"); (learned.levels != nil) != teaches {
			t.Errorf("status %d taught %+v", status, learned)
		}
	}
}
