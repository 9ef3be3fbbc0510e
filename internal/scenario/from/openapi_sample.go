package from

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	sampleFile = "a sample file"
	// Schemas that refer to each other can describe a value of any size.
	maxSampleValues = 2000
	maxSampleDepth  = 12
)

// example is a value for a parameter or a media type.
func (s *spec) example(holder object) any {
	if value := first(holder, "example", "x-example"); value != nil {
		return value
	}
	for _, name := range holder.object("examples").keys() {
		if value := s.resolve(holder.object("examples")[name])["value"]; value != nil {
			return value
		}
	}
	if content := holder.object("content"); len(content) > 0 && holder["in"] != nil {
		media := maps.Clone(content.object(preferred(content.keys())))
		delete(media, "content")
		return toJSON(s.example(media))
	}
	schema := holder["schema"]
	if schema == nil {
		schema = map[string]any(holder) // in Swagger 2 a parameter is its own schema
	}
	return (&sampler{spec: s}).sample(schema, nil)
}

func first(o object, keys ...string) any {
	for _, key := range keys {
		if o[key] != nil {
			return o[key]
		}
	}
	return nil
}

type sampler struct {
	*spec
	made int
}

// sample is nil for a schema that contains itself. Within holds the references that led here.
func (s *sampler) sample(raw any, within []string) any {
	s.made++
	target := asObject(raw).text("$ref")
	if s.made > maxSampleValues || len(within) > maxSampleDepth || target != "" && slices.Contains(within, target) {
		return nil
	}
	within = append(slices.Clip(within), target)
	schema := s.flatten(raw, 0)
	if value := first(schema, "example", "const", "default"); value != nil {
		return value
	}
	for _, value := range slices.Concat(schema.list("examples"), schema.list("enum")) {
		if value != nil {
			return value
		}
	}
	switch kind := schema.text("type"); {
	case strings.Contains(kind, "object") || schema["properties"] != nil:
		return s.properties(schema, within)
	case strings.Contains(kind, "array") || schema["items"] != nil:
		item := s.sample(schema["items"], within)
		if item == nil {
			return []any{}
		}
		return slices.Repeat([]any{item}, int(min(max(bound(schema, "minItems", 1), 1), 3)))
	case strings.Contains(kind, "integer") || strings.Contains(kind, "number"):
		return number(schema, strings.Contains(kind, "integer"))
	case strings.Contains(kind, "boolean"):
		return true
	case kind == "file":
		return sampleFile
	}
	return sampleText(schema)
}

// flatten merges into a schema all of its allOf, and the first of its alternatives.
func (s *sampler) flatten(raw any, depth int) object {
	s.made++
	schema, merged := s.resolve(raw), object{}
	if depth > maxSampleDepth || s.made > maxSampleValues {
		return schema
	}
	members := slices.Clone(schema.list("allOf"))
	alternatives := slices.Concat(schema.list("oneOf"), schema.list("anyOf"))
	if i := slices.IndexFunc(alternatives, func(a any) bool { return asObject(a).text("type") != "null" }); i >= 0 {
		members = append(members, alternatives[i])
	}
	properties, required := map[string]any{}, []any{}
	merge := func(member object) {
		maps.Copy(merged, member)
		maps.Copy(properties, member.object("properties"))
		required = append(required, member.list("required")...)
	}
	for _, member := range members {
		merge(s.flatten(member, depth+1))
	}
	if len(members) > 1 {
		delete(merged, "example") // one member's example lacks what the others require
	}
	merge(schema)
	if len(properties) > 0 {
		merged["properties"], merged["required"] = properties, required
	}
	return merged
}

// properties is those that are required. A body that requires none gets all, so as not to be empty.
func (s *sampler) properties(schema object, within []string) map[string]any {
	all, required := map[string]any{}, schema.list("required")
	for _, name := range schema.object("properties").keys() {
		property := schema.object("properties")[name]
		wanted := slices.Contains(required, any(name)) || len(required) == 0 && len(within) <= 2
		if !wanted || s.resolve(property)["readOnly"] == true {
			continue
		}
		if value := s.sample(property, within); value != nil {
			all[name] = value
		}
	}
	return all
}

func bound(schema object, key string, otherwise float64) float64 {
	if n, err := strconv.ParseFloat(schema.text(key), 64); err == nil {
		return n
	}
	return otherwise
}

// number is 1, or the nearest that the bounds allow.
func number(schema object, whole bool) float64 {
	low, high := bound(schema, "minimum", math.Inf(-1)), bound(schema, "maximum", math.Inf(1))
	// Before 3.1 an exclusive bound is a switch, and since then a number.
	above, below := bound(schema, "exclusiveMinimum", math.Inf(-1)), bound(schema, "exclusiveMaximum", math.Inf(1))
	if schema["exclusiveMinimum"] == true {
		above = low
	}
	if schema["exclusiveMaximum"] == true {
		below = high
	}
	n := min(max(1, low, above+1), high, below-1)
	if !whole && (n < low || n <= above) {
		return (max(low, above) + min(high, below)) / 2
	}
	if step := bound(schema, "multipleOf", 0); step >= 1 {
		return math.Ceil(n/step) * step
	}
	return n
}

func sampleText(schema object) string {
	byFormat := map[string]string{
		"date": "2024-01-31", "date-time": "2024-01-31T12:00:00Z", "time": "12:00:00Z", "duration": "PT1S",
		"uuid": "00000000-0000-4000-8000-000000000001", "email": "user@example.com", "hostname": "example.com",
		"uri": "https://example.com/", "url": "https://example.com/", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1",
		"byte": "dGV4dA==", "binary": sampleFile, "int64": "1",
	}
	const word = "sample"
	length := min(max(float64(len(word)), bound(schema, "minLength", 0)), max(bound(schema, "maxLength", 1000), 0), 1000)
	return cmp.Or(byFormat[schema.text("format")], strings.Repeat(word, 200)[:int(length)])
}
