package container

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/perfcage/perfcage/internal/system/proc"
)

// Network is the one that a round's containers share. It is named after their cage, which removes it.
type Network struct {
	engine *Engine
	name   string
	subnet netip.Prefix // zero until it is needed

	ctx     context.Context
	stop    func()
	passing sync.WaitGroup
}

// NewNetwork makes it.
func (e *Engine) NewNetwork(ctx context.Context, cage string) (*Network, error) {
	n := &Network{engine: e, name: cage}
	n.ctx, n.stop = context.WithCancel(context.WithoutCancel(ctx))
	return n, e.do(ctx, "network", "create", "--label", proc.Label+"="+cage, cage)
}

// ErrNoWayIn is the error of an engine whose containers cannot reach this machine's loopback.
var ErrNoWayIn = errors.New("the containers of a rootless or remote engine cannot reach this machine's loopback")

// Forward returns an address at which the network's containers, and nobody else, reach a loopback address.
func (n *Network) Forward(ctx context.Context, loopback string) (string, error) {
	if _, port, _ := net.SplitHostPort(loopback); n.engine.Elsewhere == inVM {
		return "host.docker.internal:" + port, nil // podman has that name too
	} else if n.engine.Elsewhere != "" || n.engine.Rootless {
		return "", ErrNoWayIn
	}
	if !n.subnet.IsValid() {
		if err := n.findSubnet(ctx); err != nil {
			return "", err
		}
	}
	// Both engines give the host the subnet's first address.
	listener, err := (&net.ListenConfig{Control: bindEarly}).Listen(ctx, "tcp4", netip.AddrPortFrom(n.subnet.Addr().Next(), 0).String())
	if err != nil {
		return "", err
	}
	context.AfterFunc(n.ctx, func() { _ = listener.Close() })
	n.passing.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			n.passing.Go(func() { n.pass(conn.(*net.TCPConn), loopback) })
		}
	})
	return listener.Addr().String(), nil
}

func (n *Network) findSubnet(ctx context.Context) error {
	type entry struct{ Subnet netip.Prefix }
	found, err := inspect[struct {
		IPAM    struct{ Config []entry }
		Subnets []entry
	}](ctx, n.engine, "network", n.name)
	for _, e := range slices.Concat(found.IPAM.Config, found.Subnets) {
		if e.Subnet.Addr().Is4() {
			n.subnet = e.Subnet.Masked()
			return nil
		}
	}
	return errors.Join(errors.New("the containers' network has no IPv4 subnet"), err)
}

func (n *Network) pass(from *net.TCPConn, loopback string) {
	defer func() { _ = from.Close() }()
	if !n.subnet.Contains(from.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()) {
		return
	}
	to, err := (&net.Dialer{}).DialContext(n.ctx, "tcp", loopback)
	if err != nil {
		return
	}
	defer func() { _ = to.Close() }()
	defer context.AfterFunc(n.ctx, func() { _, _ = from.Close(), to.Close() })()
	var directions sync.WaitGroup
	for _, ends := range [][2]*net.TCPConn{{from, to.(*net.TCPConn)}, {to.(*net.TCPConn), from}} {
		directions.Go(func() {
			_, _ = io.Copy(ends[0], ends[1]) // either end sees a failure as a close
			_ = ends[0].CloseWrite()
		})
	}
	directions.Wait()
}

// Close ends what Forward began.
func (n *Network) Close() {
	n.stop()
	n.passing.Wait()
}
