package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/pkg/contract"
)

// ownerIsOlder reports whether err says that the berth which has the data folder lacks a method.
func ownerIsOlder(err error) bool {
	const methodNotFound = -32601
	refusal, ok := errors.AsType[*contract.Error](err)
	return ok && refusal.Code == methodNotFound
}

// ownerLacks is the failure of a command that needs a feature which that berth does not have.
// [member.withClient] gives it for any missing method that a command does not do without.
func ownerLacks(feature string) error {
	return fmt.Errorf("the older berth that has the data folder does not support %s: quit it first", feature)
}

// needCapability checks for a feature whose params an older berth would ignore, rather than refuse.
func needCapability(ctx context.Context, host contract.Caller, capability, feature string) error {
	hello, err := contract.AppHandshake.Call(ctx, host, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion})
	if err == nil && !slices.Contains(hello.Capabilities, capability) {
		err = ownerLacks(feature)
	}
	return err
}
