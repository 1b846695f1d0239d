package testscripts

// RunTogether runs scenarios in which "open -r NAME" chooses among several renderers.
var RunTogether = run
