// Package smalldisk gives a test a real disk that it can fill or make read-only. It needs Linux.
package smalldisk
