package view

import (
	"net/url"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// TaskURL returns the address of a task.
func TaskURL(id string) string { return "/task/" + url.PathEscape(id) }

// HomeURL returns the address of a group's home.
func HomeURL(group contract.Group) string {
	if group == contract.Temporary {
		return "/home"
	}
	return "/home?project=" + url.QueryEscape(string(group))
}

// URLOf returns the address of a home, a task, or a message with what to mark in it.
func URLOf(place contract.Bookmark) string {
	switch {
	case place.SessionID == "":
		return HomeURL(place.Group)
	case place.MessageID == "":
		return TaskURL(place.SessionID)
	}
	address := TaskURL(place.SessionID) + "?message=" + url.QueryEscape(place.MessageID)
	if place.Find != "" {
		address += "&find=" + url.QueryEscape(place.Find)
	}
	return address
}

// PlaceAt reads the path and the query of an address that [URLOf] could have returned.
func PlaceAt(address string) (place contract.Bookmark, ok bool) {
	u, err := url.Parse(address)
	if err != nil {
		return place, false
	}
	query := u.Query()
	if id, ok := strings.CutPrefix(u.Path, "/task/"); ok && id != "" {
		return contract.Bookmark{SessionID: id, MessageID: query.Get("message"), Find: query.Get("find")}, true
	}
	return contract.Bookmark{Group: contract.Group(query.Get("project"))}, u.Path == "/home"
}

func hitURL(hit contract.Hit, filter string) string {
	return URLOf(contract.Bookmark{SessionID: hit.SessionID, MessageID: hit.MessageID, Find: strings.TrimSpace(filter)})
}
