package contract

// either is a conditional expression. Both values are evaluated.
func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// valueOf returns what p points to, or the zero value if it is nil.
func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
