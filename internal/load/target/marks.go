package target

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
)

// Protocols have no word for these kinds of message, so they go by what servers commonly send.

func isErrorEvent(name []byte) bool { return len(name) == 5 && bytes.EqualFold(name, []byte("error")) }

const longestMark = 40

var (
	keepAlive = regexp.MustCompile(`(?i)^(?:\{\s*"(?:type|event)"\s*:\s*"(?:ping|ka|keep[-_]?alive|heartbeat)"\s*\}|ping|keep[-_]?alive|heartbeat)$`)
	endEvent  = regexp.MustCompile(`(?i)^(?:done|end|complete|close)$`)
)

// isMark reports whether a message only keeps its connection alive or marks the end.
func isMark(content, event []byte) bool {
	content = bytes.TrimSpace(content)
	switch {
	case len(content) == 0, string(content) == "[DONE]":
		return true
	case len(event) > 0 && string(event) != "message" && keepAlive.Match(event):
		return true
	case len(content) > longestMark:
		return false
	}
	return bytes.Count(content, []byte(":")) <= 1 && keepAlive.Match(content)
}

// isEndEvent reports whether an event that follows an answer only says that it has ended.
func isEndEvent(content, event []byte) bool {
	if len(event) == 0 || len(content) > longestMark {
		return false
	}
	hasFields := bytes.HasPrefix(content, []byte("{")) && string(content) != "{}"
	return !hasFields && endEvent.Match(event)
}

var (
	// The members in which chat streams carry their answer, and those inside them that only describe it.
	answerKeys     = []string{"choices", "delta", "content", "parts", "text", "token", "thinking", "tool_calls"}
	describingKeys = []string{"role", "type", "index", "id", "content_filter_results"}
	// The types of message that announce an answer.
	openingType = regexp.MustCompile(`^(?:start|start-step|text-start|response\.(?:created|queued|in_progress|\w+\.added))$`)
)

// isOpening reports whether a message has a place for an answer, and nothing in it yet.
func isOpening(content []byte) bool {
	var object map[string]any
	if !bytes.HasPrefix(content, []byte("{")) || json.Unmarshal(content, &object) != nil {
		return false
	}
	if kind, _ := object["type"].(string); openingType.MatchString(kind) {
		return true
	}
	places, filled := answerIn(object, false)
	return places && !filled || len(object) == 0
}

func answerIn(value any, inside bool) (places, filled bool) {
	add := func(value any, inside bool) {
		p, f := answerIn(value, inside)
		places, filled = places || p || inside, filled || f
	}
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if !slices.Contains(describingKeys, key) {
				add(member, inside || slices.Contains(answerKeys, key))
			}
		}
	case []any:
		for _, element := range value {
			add(element, inside)
		}
	default:
		filled = inside && value != nil && value != ""
	}
	return places, filled
}
