// Package interrupt turns signals into an orderly stop, in which every report is still written.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

// ExitCode is the status of an interrupted program.
const ExitCode = 130

// sameStop is how long further signals count as the first. GNU timeout signals its child and then
// the child's group, and a wrapper passes on a Ctrl-C that the terminal has already delivered.
const sameStop = 750 * time.Millisecond

// Watch returns a context that ends at SIGINT, SIGTERM or SIGHUP. After that, a later signal
// among forcing ends the program at once, and leaves the cleaning up to the reapers.
//
// release gives the signals back, unless one came: its twin may still be on its way.
func Watch(forcing ...os.Signal) (ctx context.Context, release func()) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		if forced(signals, forcing, cancel) {
			os.Exit(ExitCode)
		}
	}()
	return ctx, sync.OnceFunc(func() {
		if ctx.Err() == nil {
			signal.Stop(signals)
			close(signals)
		}
	})
}

// forced calls stop at the first signal, and reports whether a quit was forced before signals closed.
func forced(signals <-chan os.Signal, forcing []os.Signal, stop func()) bool {
	if _, ok := <-signals; !ok {
		return false
	}
	first := time.Now()
	stop()
	for sig := range signals {
		if time.Since(first) > sameStop && slices.Contains(forcing, sig) {
			return true
		}
	}
	return false
}

// SurviveClosedPipes makes a write to a closed standard output or error fail, where it would end
// the program. The signal is caught and not ignored, since children would inherit the ignoring.
func SurviveClosedPipes() { signal.Notify(brokenPipes, syscall.SIGPIPE) }

var brokenPipes = make(chan os.Signal, 1) // never read: package signal drops what does not fit
