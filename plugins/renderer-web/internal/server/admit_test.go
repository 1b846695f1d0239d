package server

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
)

func TestTheWayBackToATaskIsOneStep(t *testing.T) {
	s := newSite(t)
	const hit = "/task/a%2Fb?message=m&find=two+words"
	type visit struct {
		path   string
		status int
		lands  string
	}
	for name, visits := range map[string][]visit{
		"the token on a bookmark": {{hit + "&token=" + token, 200, hit}},
		"the token on a home":     {{"/home?token=" + token + "&project=%2Fp", 200, "/home?project=%2Fp"}},
		"a refusal, then the printed address": {
			{hit, 401, hit}, {"/socket", 401, "/socket"}, {"/?token=" + token, 200, hit}, {"/?token=" + token, 200, "/"},
		},
		"a bookmark with an old token": {
			{"/task/a?token=old", 401, "/task/a?token=old"}, {"/?token=" + token, 200, "/task/a"}, {"/task/b?token=old", 200, "/task/b"},
		},
		"the token opens only pages": {
			{"/attachment?ref=1&token=" + token, 401, ""}, {"/socket?token=" + token, 401, ""}, {"/task/a?token=", 401, ""}, {"/", 401, "/"},
		},
		"a path that reads as a host": {{"//other.test/task/a?token=" + token, 200, "/task/a"}},
	} {
		jar, _ := cookiejar.New(nil)
		for _, v := range visits {
			response, err := (&http.Client{Jar: jar, CheckRedirect: s.staysHere}).Get(s.URL + v.path)
			s.must(err)
			response.Body.Close()
			if at := response.Request.URL.RequestURI(); response.StatusCode != v.status || v.lands != "" && at != v.lands {
				t.Errorf("%s: %s gives %d at %s", name, v.path, response.StatusCode, at)
			}
		}
	}
}

func (s *site) staysHere(next *http.Request, _ []*http.Request) error {
	if !strings.HasPrefix(next.URL.String(), s.URL+"/") {
		return http.ErrUseLastResponse
	}
	return nil
}

// Any server on this host can set the cookie of what was wanted.
func TestAPlantedCookieLeadsNowhereElse(t *testing.T) {
	s := newSite(t)
	for planted, want := range map[string]string{"//other.test/": "/", "http://other.test/task/a": "/task/a", "/attachment?ref=1": "/", "/task/../../x": "/task/..%2F..%2Fx"} {
		_, header, _ := s.request("GET", "/?token="+token, nil, func(r *http.Request) {
			r.Header = http.Header{"Cookie": {wantedName(r) + "=" + url.QueryEscape(planted)}}
		})
		if got := header.Get("Location"); got != want {
			t.Errorf("%s leads to %s", planted, got)
		}
	}
}
