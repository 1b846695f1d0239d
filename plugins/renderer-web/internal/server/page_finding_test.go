package server

import (
	"slices"
	"strings"
	"testing"
)

func TestAHitIsShownMarkedAndHasAnAddress(t *testing.T) {
	s := newSite(t)
	s.create("many", slices.Repeat([]string{"A zebra"}, 60)...)
	long := strings.Repeat("A paragraph.\n\n", 200) + "A **striped** Zebra.\n\n" + strings.Repeat("More.\n\n", 50)
	s.create("a", "Tell me", long, "And then?", "The end")
	tab := s.browse("/")
	const inSight = `((mark, view) => mark.top > view.top && mark.bottom < view.bottom)($(".focus mark").getBoundingClientRect(), $("#scroller").getBoundingClientRect())`
	const atHit = `$(".focus mark").innerText === "Zebra" && location.search === "?message=a1&find=zebra" && ` + inSight

	tab.press("/search zebra\r")
	tab.await(`$$(".hit time").length === 50`)
	tab.click("#more-hits")
	tab.await(`$$(".hit").length === 61 && !$("#more-hits")`)
	tab.click(".hit b")
	tab.await(atHit)
	tab.run(`$("#scroller").scrollTop = 0`)
	tab.click(".hit b")
	tab.await(atHit)

	tab.run(`(await import("/scripts.js")).go("/task/a")`)
	tab.await(`location.search === "" && !$(".focus") && $$(".message").length === 4`)
	tab.run(`history.back()`)
	tab.await(atHit)
	s.browse("/task/a?message=a1&find=zebra").await(atHit)

	// Enter comes before the server has heard of the filter, while the list begins with another hit.
	tab.run(`$("#filter").focus(); $("#filter").value = "and then"; $("#filter").dispatchEvent(new Event("input"));
		$("#filter").dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}))`)
	tab.await(`location.search === "?message=a2&find=and+then" && $(".focus mark") && document.activeElement.matches("textarea")`)

	tab.press("/archive\r")
	tab.see("#notices", "Archived “a”")
	tab.click("#notices [data-id=unarchive]")
	tab.await(`location.pathname === "/task/a" && $("#heading h1") && !$("#heading .badge")`)
}
