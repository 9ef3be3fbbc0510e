package sampler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/perfcage/perfcage/internal/profiles"
)

const mostDump = 16 << 20

var errNoAttach = errors.New("the JVM gives no thread dump; that needs jcmd, and no -XX:+DisableAttachMechanism")

// dumpThreads asks on the socket that the JVM opened for jcmd, since jcmd itself takes half a second to start.
// It sends no signal. Unlike the kernel's stacks, a dump names interpreted and inlined methods.
func dumpThreads(ctx context.Context, p *process) ([]blocked, error) {
	socket := filepath.Join(filepath.Dir(p.mapPath()), fmt.Sprint(".java_pid", p.ownPid()))
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, errNoAttach
	}
	defer conn.Close() //nolint:errcheck // the answer has been read
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if !isPeer(conn.(*net.UnixConn), p.pid) {
		return nil, errNoAttach
	}
	// The protocol's version, a command and three arguments. The answer begins with a status.
	_, _ = io.WriteString(conn, "1\x00threaddump\x00\x00\x00\x00")
	dump, err := io.ReadAll(io.LimitReader(conn, mostDump))
	if err != nil || !strings.HasPrefix(string(dump), "0\n") {
		return nil, errNoAttach
	}
	return parseThreads(string(dump)), nil
}

// "\tat com.shop.Cart$Line.total(Cart.java:12)"
var javaFrame = regexp.MustCompile(`^\tat ([^ ($]+)([^ (]*)\.([^ (.]+)\(`)

func parseThreads(dump string) (found []blocked) {
	for thread := range strings.SplitSeq(dump, "\n\n") {
		_, state, _ := strings.Cut(thread, "java.lang.Thread.State: ")
		b := blocked{kind: profiles.Lock}
		if strings.HasPrefix(state, "RUNNABLE") {
			_, rest, _ := strings.Cut(state, "\n")
			if leaf, _, _ := strings.Cut(rest, "\n"); !strings.Contains(leaf, "Native Method") {
				continue
			}
			b.kind = inNative
		}
		for line := range strings.Lines(state) {
			if m := javaFrame.FindStringSubmatch(line); m != nil && len(b.frames) < mostDepth {
				f := javaMethod(m)
				b.frames = append(b.frames, frame{name: f.name, source: f.file})
			}
		}
		if b.frames != nil {
			found = append(found, b)
		}
	}
	return found
}
