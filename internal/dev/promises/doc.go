// Package promises has only tests. They fail when a change breaks a program that was written
// against the last release, or data that any release stored. Each guard has a test that shows
// it failing. The Go API is guarded by the module in ../apidiff.
//
// The files in testdata are what a release left behind. They change only at the next one:
//
//	go test ./internal/dev/promises -run TestRecordRelease -release COMMIT
package promises
