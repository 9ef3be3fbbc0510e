//go:build !linux

package spans

func makeColumn[T any](n int) []T { return make([]T, n) }
