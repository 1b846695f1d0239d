// Package examples holds two small renderers, and their tests: lines is written in Go on
// pkg/contract, and node in JavaScript on the bare protocol.
package examples
