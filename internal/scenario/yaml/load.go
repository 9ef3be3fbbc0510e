package yaml

import (
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/internal/text/yamlfile"
)

var loadHints = map[string]string{
	"rps": "rate", "qps": "rate",
	"vus": "concurrency", "workers": "concurrency",
	"iterations": "count", "requests": "mix", "steps": "flow", "ramp": "ramp_to", "stages": "phases",
	"url": underHTTP, "method": underHTTP, "headers": underHTTP, "body": underHTTP, "stream": underHTTP, "ws": "websocket",
	"slos": "objectives go at the top of the file, or in an entry of mix",
}

const underHTTP = "it belongs one level down, under http"

// readLoad also returns the objectives that phases and the entries of a mix state for themselves.
func readLoad(v yamlfile.Value) (schema.Load, []objective) {
	keys := []string{"name", "rate", "ramp_to", "arrival", "seed", "concurrency", "connections",
		"warmup", "duration", "count", "timeout", "data", "login", "users", "phases", "expect", "env", "dir", "user"}
	f := v.FieldsWithHints(loadHints, append(keys, requestsAnd("flow", "mix", "command", "tool")...)...)
	load := schema.Load{
		Name:        f.Get("name").String(),
		RampTo:      positive(f.Get("ramp_to"), rate),
		Arrival:     schema.Arrival(strings.ToLower(f.Get("arrival").String())),
		Concurrency: positive(f.Get("concurrency"), yamlfile.Value.Int),
		Connections: positive(f.Get("connections"), yamlfile.Value.Int),
		Warmup:      duration(f.Get("warmup")),
		Duration:    positiveDuration(f.Get("duration")),
		Count:       positive(f.Get("count"), yamlfile.Value.Int),
		Timeout:     positiveDuration(f.Get("timeout")),
		Data:        f.Get("data").String(),
		Login:       readFlow(f.Get("login")),
		Users:       readUsers(f.Get("users")),
		Rate:        positive(f.Get("rate"), rate),
	}
	if seed := f.Get("seed").Int(); seed < 0 {
		f.Get("seed").Errorf("must not be negative")
	} else {
		load.Seed = uint64(seed)
	}

	var objectives, ofPhases []objective
	load.Phases, ofPhases = readPhases(f.Get("phases"))
	kind := oneOf(f, requestsAnd("flow", "mix", "command", "tool")...)
	switch kind {
	case "mix":
		load.Target, objectives = readMix(f.Get(kind))
	case "command":
		load.Target = readCommand(f)
	case "tool":
		load.Target = readTool(f.Get(kind))
	default:
		load.Target = readTarget(f, kind)
	}
	for _, key := range []string{"expect", "env", "dir", "user"} {
		if f.Get(key).IsSet() && kind != "command" {
			f.Get(key).Errorf("here it is for a command; a request's or a tool's settings go one level down")
		}
	}
	return load, append(objectives, ofPhases...)
}

func readPhases(v yamlfile.Value) (phases []schema.Phase, objectives []objective) {
	for _, item := range v.List() {
		f := item.FieldsWithHints(map[string]string{"target": "ramp_to", "ramp": "ramp_to", "vus": "concurrency"},
			"name", "duration", "rate", "ramp_to", "concurrency", "slos")
		phase := schema.Phase{
			Name:        f.Get("name").String(),
			Duration:    positiveDuration(f.Get("duration")),
			Rate:        positive(f.Get("rate"), rate),
			RampTo:      positive(f.Get("ramp_to"), rate),
			Concurrency: positive(f.Get("concurrency"), yamlfile.Value.Int),
		}
		phases = append(phases, phase)
		for _, o := range readObjectives(f.Get("slos")) {
			o.text = "phase(" + phase.Name + ")." + o.text
			objectives = append(objectives, o)
		}
	}
	return phases, objectives
}

// readUsers takes a number alone for their count.
func readUsers(v yamlfile.Value) *schema.Users {
	if !v.IsSet() {
		return nil
	}
	if !v.IsMap() {
		return &schema.Users{Count: positive(v, yamlfile.Value.Int)}
	}
	f := v.Fields("count", "data", "login", "every")
	return &schema.Users{
		Count: positive(f.Get("count"), yamlfile.Value.Int),
		Data:  f.Get("data").String(),
		Login: readFlow(f.Get("login")),
		Every: positiveDuration(f.Get("every")),
	}
}

func rate(v yamlfile.Value) float64 { return yamlfile.As(v, units.ParseRate) }

func readTarget(f yamlfile.Fields, kind string) schema.Target {
	if kind == "flow" {
		return readFlow(f.Get(kind))
	}
	return readRequest(f, kind)
}

func readMix(v yamlfile.Value) (mix schema.Mix, objectives []objective) {
	for _, item := range v.List() {
		f := item.FieldsWithHints(map[string]string{"url": underHTTP, "expect": underHTTP, "steps": "flow"},
			append([]string{"name", "weight"}, requestsAnd("flow", "slos")...)...)
		choice := schema.Choice{
			Name:   f.Get("name").String(),
			Weight: positive(f.Get("weight"), weight),
			Target: readTarget(f, oneOf(f, requestsAnd("flow")...)),
		}
		mix = append(mix, choice)
		for _, o := range readObjectives(f.Get("slos")) {
			objectives = append(objectives, o.of(choice.Name))
		}
	}
	return mix, objectives
}

// weight reads 3 or 30%. Weights are relative, so the sign changes nothing.
func weight(v yamlfile.Value) float64 {
	return yamlfile.As(v, func(s string) (float64, error) { return units.ParseNumber(strings.TrimSuffix(s, "%")) })
}

func readFlow(v yamlfile.Value) schema.Flow {
	var flow schema.Flow
	for _, item := range v.List() {
		f := item.FieldsWithHints(map[string]string{"url": underHTTP, "expect": underHTTP, "extract": "capture", "interval": "every",
			"stream": underHTTP, "sleep": "think", "pause": "think", "wait": "think"},
			append([]string{"name"}, requestsAnd("capture", "until", "every", "think")...)...)
		kind := oneOf(f, requestsAnd()...)
		think, upTo := readThink(f.Get("think"))
		flow = append(flow, schema.FlowStep{
			Name: f.Get("name").String(), Think: think, ThinkUpTo: upTo,
			Request: readRequest(f, kind),
			Capture: mapOf(f.Get("capture"), readCapture),
			Until:   readMatch(f.Get("until"), kind),
			Every:   positiveDuration(f.Get("every")),
		})
	}
	return flow
}

// readThink reads 100ms, or 100ms..200ms.
func readThink(v yamlfile.Value) (least, most time.Duration) {
	ends := yamlfile.As(v, func(s string) (ends [2]time.Duration, err error) {
		for i, end := range strings.SplitN(s, "..", 2) {
			if err == nil {
				ends[i], err = units.ParseDuration(strings.TrimSpace(end))
			}
		}
		return ends, err
	})
	return ends[0], ends[1]
}

func readCapture(v yamlfile.Value) schema.Capture {
	if !v.IsMap() {
		return schema.Capture{JSON: v.String()}
	}
	f := v.Fields("json", "header", "cookie", "regexp", "query", "decode")
	return schema.Capture{
		JSON:   f.Get("json").String(),
		Header: f.Get("header").String(),
		Cookie: f.Get("cookie").String(),
		Regexp: f.Get("regexp").String(),
		Query:  f.Get("query").String(),
		Decode: f.Get("decode").String(),
	}
}
