// Package search finds literal text in transcripts.
//
// An [Index] follows the store's journal from behind, and keeps trigram lists for it in
// a few immutable files. The lists only nominate messages: each is then read from the
// store and checked, and whatever the files do not cover is scanned. So a result is
// right even when the files are late, stale, damaged or missing. They decide only how
// fast it comes.
package search
