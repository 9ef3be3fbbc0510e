// Package clusterpb holds the reference cluster's gRPC services, generated
// from cluster.proto. Regenerating needs protoc on the PATH.
package clusterpb

//go:generate ../../../scripts/generate-proto cluster.proto
