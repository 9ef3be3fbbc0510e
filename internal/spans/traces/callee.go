package traces

import "github.com/perfcage/perfcage/internal/spans"

// PeerKeys are the attributes that name a call's callee.
var PeerKeys = []string{"service.peer.name", "peer.service"}

// IsCall reports whether span i is its service's record of a call, which its first child, in another service, answers.
func IsCall(s *spans.Store, i int32) bool {
	child := i + 1
	if s.After[i] == child || s.After[child] != s.After[i] || service(s, child) == service(s, i) {
		return false
	}
	kind := s.Flags[i].Kind()
	return kind == spans.Client || kind == spans.Unspecified && s.Parent[i] >= 0 && s.Dur[i] >= s.Dur[child]
}

func service(s *spans.Store, i int32) string { return s.Ops[s.Op[i]].Service }
