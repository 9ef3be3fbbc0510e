package target

import (
	"errors"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"google.golang.org/grpc/codes"

	"github.com/perfcage/perfcage/internal/load"
)

// reply is an answer by any protocol. It has headers and a body only if they were to be kept, and
// they are valid until the caller's next request.
type reply struct {
	status   int
	cause    string // why a gRPC call failed, where the client knows, or in which turn a WebSocket did
	headers  headers
	body     []byte // of a stream, all its messages
	document        // what the request's JSON paths found in it
	size     int64  // of the body as it came, kept or not
	encoded  bool   // it was compressed
	page     bool   // it is HTML
	start    []byte // of the body of an HTTP reply that is no success, even if it was not to be kept
	protobuf bool   // the body was a protobuf message, whose fields go by two spellings

	url            *url.URL // that answered, if it has been worked out
	earlierCookies []string // the Set-Cookie lines of the redirects that led here
}

type headers interface {
	Values(name string) []string
	All(yield func(name, value string) bool)
}

// Only with its semicolon: in an attribute, a browser leaves the &copy of ?a=1&copy=2 alone.
var entity = regexp.MustCompile(`&#?\w+;`)

// decodeEntities reads a piece of the body as a browser would, if the body is a page.
func (r *reply) decodeEntities(piece string) string {
	if !r.page {
		return piece
	}
	return entity.ReplaceAllStringFunc(piece, html.UnescapeString)
}

// statuses is the way in which a protocol numbers its outcomes.
type statuses struct {
	grpc            bool
	lowest, highest int
	good, goodUpTo  int // the range that is accepted by default
	loggedOut       int
}

var (
	httpStatuses = statuses{lowest: 100, highest: 599, good: 200, goodUpTo: 299, loggedOut: 401}
	grpcStatuses = statuses{grpc: true, highest: int(codes.Unauthenticated), loggedOut: int(codes.Unauthenticated)}
)

// accepts reports whether status is listed, or is a success if none is.
func (s statuses) accepts(listed []int, status int) bool {
	if len(listed) > 0 {
		return slices.Contains(listed, status)
	}
	return s.good <= status && status <= s.goodUpTo
}

func (s statuses) failure(status int, cause string) error {
	if !s.grpc {
		return errors.New("status " + strconv.Itoa(status))
	}
	if codes.Code(status) == codes.DeadlineExceeded {
		return load.ErrTimedOut
	}
	if cause != "" {
		cause = ": " + cause
	}
	return errors.New("grpc " + codes.Code(status).String() + cause)
}
