package sessions

import "reflect"

// The tags by which a field of [contract.Traits] stays out of a copy of its task.
const (
	inFork   = "fork"
	inExport = "export"
)

// carried returns traits without the fields that have "-" under tag.
func carried[T any](traits T, tag string) T {
	for field, value := range reflect.ValueOf(&traits).Elem().Fields() {
		if field.Tag.Get(tag) == "-" {
			value.SetZero()
		}
	}
	return traits
}
