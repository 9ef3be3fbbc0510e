package analyze

// convert never returns nil, which JSON would show as null.
func convert[From, To any](list []From, to func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = to(item)
	}
	return out
}

// listed never returns nil either.
func listed[T any](list []T) []T { return append([]T{}, list...) }
