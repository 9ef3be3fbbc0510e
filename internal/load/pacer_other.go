//go:build !linux

package load

// newPrecisePacer needs nothing special: kqueue, unlike epoll, takes its timeout in nanoseconds.
func newPrecisePacer() (pacer, error) { return plainPacer{}, nil }
