// Package names uses each Go name that the release's user docs add, as far as they show it.
package names

import (
	"time"

	"github.com/perfcage/perfcage/perf"
)

// These are named, without their parameters.
var (
	_ = perf.Bisect
	_ = perf.Trend
	_ = perf.Merge
	_ = perf.Prebuilt
)

var (
	text    string
	texts   []string
	mapping map[string]string
	span    time.Duration
)

// Each field stands for a key of a scenario file.
var (
	match  = perf.Match{Absent: texts}
	stream = perf.Stream{Messages: 2, Until: match}
	flow   = perf.Flow{
		{Name: text, Think: span, ThinkUpTo: span},
		{Request: perf.HTTP{Form: []perf.Field{{Name: text, Value: text}}, Redirects: 3, Stream: &stream}},
		{Request: perf.HTTP{Multipart: []perf.Part{{Name: text, Value: text, File: text, Filename: text, ContentType: text}}}},
		{Request: perf.GRPC{Send: texts, ImportPaths: texts, Stream: &stream}},
		{Request: perf.WebSocket{}},
	}

	scenario = perf.Scenario{
		Profile: true, NoProfile: true, Compose: text,
		Build: []perf.Step{{Once: true}},
		Processes: []perf.Process{
			{Image: text, Ports: []int{6379}, Volumes: texts, Profile: true, NoProfile: true, Ready: perf.Ready{Exec: texts}},
		},
		Load: perf.Load{
			Target: perf.WebSocket{URL: text, Headers: mapping, Send: texts, TLS: &perf.TLS{}, Expect: match, Stream: stream},
			Users:  &perf.Users{Count: 2, Data: text, Login: flow, Every: span},
		},
		Compare: perf.Comparing{Gates: texts, Round: span, Budget: span, Patience: span},
	}
)
