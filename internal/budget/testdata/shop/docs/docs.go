// Package docs has no tests.
package docs
