//go:build !linux

package clock

// NewTimer needs nothing special: kqueue, unlike epoll, takes its timeout in nanoseconds.
func NewTimer() (Timer, error) { return PlainTimer{}, nil }
