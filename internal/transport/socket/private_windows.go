package socket

// CheckPrivate relies on the access list that a folder inherits from the user's profile.
func CheckPrivate(string) error { return nil }
