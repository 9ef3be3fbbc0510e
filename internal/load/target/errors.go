package target

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/h1"
	"github.com/perfcage/perfcage/internal/load/h2"
)

// replyLimit is the longest body that is accepted, where it goes into body.
func replyLimit(body *heldBody) int64 {
	if body != nil {
		return MaxKeptReply
	}
	return MaxReply
}

// networkError gives the cause of a failed exchange without its addresses and ids, so that all
// the failures with one cause are counted together.
func networkError(err error, body *heldBody) error {
	var (
		errno     syscall.Errno
		dns       *net.DNSError
		authority x509.UnknownAuthorityError
		hostname  x509.HostnameError
		invalid   *tls.CertificateVerificationError
		record    tls.RecordHeaderError
		operation *net.OpError
	)
	switch lack := load.Shortage(err); {
	case lack != nil:
		return lack
	case errors.Is(err, h1.ErrBodyTooLarge):
		return fmt.Errorf("reply over %d MiB", replyLimit(body)>>20)
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return context.DeadlineExceeded
	case errors.Is(err, io.EOF):
		return errors.New("connection closed without a reply")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("connection closed before the reply ended")
	case errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return errors.New("connection reset")
	case errors.As(err, &dns):
		return errors.New("host name lookup failed")
	case errors.As(err, &errno):
		return errno
	case errors.As(err, &authority):
		return errors.New("TLS certificate from an unknown authority; set tls.ca")
	case errors.As(err, &hostname):
		return errors.New("TLS certificate for another name; set tls.server_name")
	case errors.As(err, &invalid):
		return errors.New("TLS certificate expired or not valid")
	case errors.As(err, &record):
		return errors.New("the server does not speak TLS")
	case errors.As(err, &operation):
		return operation.Err
	}
	if reset, is := errors.AsType[h2.Reset](err); is {
		return errors.New("HTTP/2 stream reset: " + reset.Code.String())
	}
	return err
}
