// Package storage keeps everything that Berth remembers, in Badger.
//
// All access is through a [Tx]. [Store.View] reads one snapshot. [Store.Update] runs
// writers one at a time and commits each as a whole: when it returns nil the change is
// synced, and otherwise none of it happened, however large it was.
//
// Refusals are [contract.Error] values that can go to a client as they are: a missing
// session is NOT_FOUND, and a full disk is DISK_FULL.
//
// The folder and the format are described in docs/storage.md.
package storage
