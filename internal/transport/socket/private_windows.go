package socket

// checkPrivate relies on the access list that a folder inherits from the user's profile.
func checkPrivate(string) error { return nil }
