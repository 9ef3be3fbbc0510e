package target

import (
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// The tests write scenarios as users do.
type (
	Capture   = schema.Capture
	Connect   = schema.Connect
	Field     = schema.Field
	Flow      = schema.Flow
	FlowStep  = schema.FlowStep
	GRPC      = schema.GRPC
	HTTP      = schema.HTTP
	Match     = schema.Match
	Mix       = schema.Mix
	Op        = schema.Op
	Part      = schema.Part
	Stream    = schema.Stream
	Turn      = schema.Turn
	Users     = schema.Users
	WebSocket = schema.WebSocket
)
