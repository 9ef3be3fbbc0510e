package node

import (
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// window fixes gRPC's flow-control windows. Left to size them itself, gRPC adds
// a ping and its answer to nearly every small call.
const window = 1 << 20

// ServerOptions returns the settings of every server in the cluster, and then extra.
func ServerOptions(extra ...grpc.ServerOption) []grpc.ServerOption {
	return append([]grpc.ServerOption{grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window)}, extra...)
}

// DialOptions returns the settings of every connection in the cluster, and then extra.
func DialOptions(extra ...grpc.DialOption) []grpc.DialOption {
	return append([]grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
	}, extra...)
}

// Dial returns a connection, which is opened at its first call.
func Dial(address string, extra ...grpc.DialOption) (*grpc.ClientConn, error) {
	// The passthrough scheme spares a DNS query for a service config.
	return grpc.NewClient("passthrough:///"+address, DialOptions(extra...)...)
}
