// Package kubernetes tests perfcage run --kubernetes against a real control plane, and with scripts/test-pods on real pods.
package kubernetes
