package causes

import "github.com/perfcage/perfcage/internal/spans"

// names numbers operations and attributes alike across stores, each of which has its own numbers.
type names struct {
	operations  numbering[spans.Operation]
	attributes  numbering[spans.Attribute]
	opNumbers   map[*spans.Store][]int32
	attrNumbers map[*spans.Store][]int32
	waiting     map[string]bool
}

func newNames() *names {
	return &names{opNumbers: map[*spans.Store][]int32{}, attrNumbers: map[*spans.Store][]int32{}, waiting: map[string]bool{}}
}

type numbering[T comparable] struct {
	values []T
	number map[T]int32
}

func (n *numbering[T]) of(value T) int32 {
	number, ok := n.number[value]
	if !ok {
		if n.number == nil {
			n.number = map[T]int32{}
		}
		number = int32(len(n.values))
		n.number[value], n.values = number, append(n.values, value)
	}
	return number
}

// ops translates the store's operation numbers.
func (n *names) ops(s *spans.Store) []int32 {
	numbers := n.opNumbers[s]
	if numbers == nil {
		for _, op := range s.Ops {
			numbers = append(numbers, n.operations.of(op))
		}
		n.opNumbers[s] = numbers
	}
	return numbers
}

// attrs returns a translator for the store's attribute numbers. It is lazy, as a sample meets few.
func (n *names) attrs(s *spans.Store) func(spans.AttrID) int32 {
	numbers := n.attrNumbers[s] // number + 1
	if numbers == nil {
		numbers = make([]int32, len(s.Attributes))
		n.attrNumbers[s] = numbers
	}
	return func(id spans.AttrID) int32 {
		if numbers[id] == 0 {
			numbers[id] = n.attributes.of(s.Attributes[id]) + 1
		}
		return numbers[id] - 1
	}
}

// waits reports whether a span's name suggests that it waits for something else.
func (n *names) waits(name string) bool {
	waits, ok := n.waiting[name]
	if !ok {
		waits = waitingName.MatchString(name)
		n.waiting[name] = waits
	}
	return waits
}
