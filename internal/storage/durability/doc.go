// Package durability has no code. Its tests hold a whole host, in a process of its own, to
// what docs/storage.md promises: through kills, a full disk, damage and upgrades.
package durability
