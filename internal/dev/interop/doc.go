// Package interop tests Berth against real peers, which it installs from npm and conda-forge into
// a cache folder. Each runs with a scratch HOME, no keys, and only loopback addresses to talk to.
//
// The tests are behind the build tag interop: run them with make interop.
package interop
