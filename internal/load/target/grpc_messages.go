package target

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/perfcage/perfcage/internal/load/fill"
)

// A message goes after a byte that says whether it is compressed, and four of its length.
const messagePrefix = 5

// appendRequest appends the body of a call that sends these messages.
func (m *grpcMethod) appendRequest(body []byte, messages []fill.Template, v *fill.Values) ([]byte, error) {
	for i := range messages {
		encoded, err := m.encode(messages[i].Append(nil, v))
		if err != nil {
			return nil, err
		}
		body = append(binary.BigEndian.AppendUint32(append(body, 0), uint32(len(encoded))), encoded...)
	}
	return body, nil
}

// The part of a protojson error that names a field. The rest may quote a value.
var fieldMistake = regexp.MustCompile(`(unknown|duplicate) field "[^"]*"|invalid value for \w+ (field \w+|type)`)

func (m *grpcMethod) encode(body []byte) ([]byte, error) {
	message := dynamicpb.NewMessage(m.input)
	if err := (protojson.UnmarshalOptions{Resolver: m.types}).Unmarshal(body, message); err != nil {
		mistake := cmp.Or(fieldMistake.FindString(err.Error()), otherMistake(err.Error(), body))
		return nil, fmt.Errorf("the body is not a %s: %s%s", m.input.FullName(), mistake, m.suggestField(mistake))
	}
	return proto.Marshal(message)
}

var (
	position = regexp.MustCompile(`\(line (\d+):(\d+)\)`)
	lastKey  = regexp.MustCompile(`(?s).*"([A-Za-z_]\w*)"\s*:`)
)

// otherMistake names the field at the position that a protojson error gives.
func otherMistake(message string, body []byte) string {
	if strings.Contains(message, "unable to resolve") {
		return "an Any holds a type that is not described"
	}
	var line, column int
	if _, err := fmt.Sscanf(position.FindString(message), "(line %d:%d)", &line, &column); err == nil {
		lines := strings.Split(string(body), "\n")[:line]
		lines[line-1] = fmt.Sprintf("%.*s", column-1, lines[line-1])
		if key := lastKey.FindStringSubmatch(strings.Join(lines, "\n")); key != nil {
			return fmt.Sprintf("the value of %q has the wrong shape", key[1])
		}
	}
	return "a value has the wrong shape"
}

var errUndecodable = errors.New("the reply does not fit its descriptor")

func (m *grpcMethod) decode(response []byte) ([]byte, error) {
	message := dynamicpb.NewMessage(m.output)
	if err := (proto.UnmarshalOptions{Resolver: m.types}).Unmarshal(response, message); err != nil {
		return nil, errUndecodable
	}
	loose, err := protojson.MarshalOptions{Resolver: m.types, EmitDefaultValues: true}.Marshal(message)
	if err != nil {
		return nil, errUndecodable
	}
	// protojson varies its spacing on purpose, which would make a check on the text unreliable.
	var compact bytes.Buffer
	err = json.Compact(&compact, loose)
	return compact.Bytes(), err
}
