package target

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/perfcage/perfcage/internal/load"
)

// reply is an answer by any protocol. It has headers and a body only if they were to be kept, and
// they are valid until the caller's next request.
type reply struct {
	status   int
	cause    string // why a gRPC call failed, where the client knows
	headers  headers
	body     []byte // of a stream, all its messages
	message  []byte // the last of a stream
	size     int64  // of the body as it came, kept or not
	encoded  bool   // it was compressed
	gzipped  bool   // as a transfer coding
	start    []byte // of the body of an HTTP reply that is no success, even if it was not to be kept
	protobuf bool   // the body was a protobuf message, whose fields go by two spellings

	url            *url.URL // that answered, if it has been worked out
	earlierCookies []string // the Set-Cookie lines of the redirects that led here
}

type headers interface {
	Values(name string) []string
	All(yield func(name, value string) bool)
}

// document is what a JSON path looks into.
func (r *reply) document() []byte {
	if r.message != nil {
		return r.message
	}
	return r.body
}

// decompress undoes a transfer coding, and the encoding that a user's own Accept-Encoding header asked for.
func (r *reply) decompress(into *heldBody) error {
	if r.gzipped && len(r.body) > 0 {
		if err := r.gunzip(into); err != nil {
			return err
		}
		r.body = bytes.Clone(r.body)
		into.reset()
	}
	encoding := r.headers.Values("Content-Encoding")
	if len(encoding) == 0 || len(r.body) == 0 || strings.EqualFold(encoding[0], "identity") {
		return nil
	}
	if !strings.EqualFold(encoding[0], "gzip") && !strings.EqualFold(encoding[0], "x-gzip") {
		return errors.New("the body is compressed, and not by gzip; change Accept-Encoding to check it")
	}
	return r.gunzip(into)
}

func (r *reply) gunzip(into *heldBody) error {
	in, err := gzip.NewReader(bytes.NewReader(r.body))
	if err == nil {
		err = into.readAll(in)
	}
	if err != nil {
		return fmt.Errorf("gzip body: %w", networkError(err, into))
	}
	r.body = into.bytes()
	return nil
}

// Only with its semicolon: in an attribute, a browser leaves the &copy of ?a=1&copy=2 alone.
var entity = regexp.MustCompile(`&#?\w+;`)

// decodeEntities reads a piece of the body as a browser would, if the body is a page.
func (r *reply) decodeEntities(piece string) string {
	if kind := r.headers.Values("Content-Type"); len(kind) == 0 || !strings.Contains(strings.ToLower(kind[0]), "html") {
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
