package from

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A spec is read as plain maps. Published descriptions often break their own schema, which a typed
// loader refuses, and the two versions differ in few of the places that matter here.
type spec struct {
	*draft
	root object
}

// An object gives the zero value for a key that is absent or of another type.
type object map[string]any

func asObject(value any) object {
	o, _ := value.(map[string]any)
	return o
}

func (o object) object(key string) object { return asObject(o[key]) }
func (o object) text(key string) string   { return plain(o[key], ",") }
func (o object) keys() []string           { return slices.Sorted(maps.Keys(o)) }

func (o object) list(key string) []any {
	list, _ := o[key].([]any)
	return list
}

// nearest is the list of the first object that has one, even if it is empty.
func nearest(key string, objects ...object) []any {
	for _, o := range objects {
		if o[key] != nil {
			return o.list(key)
		}
	}
	return nil
}

// plain is a value as it stands in a URL or a header.
func plain(value any, separator string) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []any:
		var items []string
		for _, item := range value {
			items = append(items, plain(item, separator))
		}
		return strings.Join(items, separator)
	}
	return toJSON(value)
}

func decodeSpec(source string) (object, error) {
	var root map[string]any
	if startsAsJSON.MatchString(source) {
		decoder := json.NewDecoder(strings.NewReader(source))
		decoder.UseNumber()
		err := decoder.Decode(&root)
		return root, err
	}
	var document yaml.Node
	err := yaml.Unmarshal([]byte(source), &document)
	if err == nil {
		asInJSON(&document)
		err = document.Decode(&root)
	}
	if err != nil {
		return nil, fmt.Errorf("not valid YAML: %w", err)
	}
	return root, nil
}

// asInJSON makes text of keys, such as the status 200, and of dates.
func asInJSON(n *yaml.Node) {
	for i, child := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0 && child.Value != "<<"
		if child.Kind == yaml.ScalarNode && (isKey || child.ShortTag() == "!!timestamp") {
			child.Tag = "!!str"
		}
		asInJSON(child)
	}
}

// resolve follows references within the file. It opens no other file and no address.
func (s *spec) resolve(value any) object {
	const maxHops = 32 // references may form a ring
	for range maxHops {
		target, isRef := asObject(value)["$ref"].(string)
		if !isRef {
			return asObject(value)
		}
		pointer, local := strings.CutPrefix(target, "#/")
		if !local {
			s.notef("A $ref to another file or an address is not followed; bundle the description into one file to include it.")
			return nil
		}
		value = map[string]any(s.root)
		for key := range strings.SplitSeq(unescaped(pointer, url.PathUnescape), "/") {
			list, _ := value.([]any)
			if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
				value = list[i]
			} else {
				value = asObject(value)[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
			}
		}
		if value == nil {
			s.notef("The $ref %s leads nowhere.", target)
		}
	}
	return nil
}

func (s *spec) server(op, item object) string {
	address := s.root.text("basePath")
	if host := s.root.text("host"); host != "" {
		scheme := "https"
		if schemes := nearest("schemes", op, s.root); slices.Contains(schemes, "http") && !slices.Contains(schemes, "https") {
			scheme = "http"
		}
		address = scheme + "://" + host + address
	}
	if servers := nearest("servers", op, item, s.root); len(servers) > 0 {
		server := asObject(servers[0])
		address = placeholder.ReplaceAllStringFunc(server.text("url"), func(m string) string {
			return cmp.Or(server.object("variables").object(m[1:len(m)-1]).text("default"), m)
		})
	}
	if webURL.MatchString(address) && !strings.ContainsAny(address, "{}<>") {
		return strings.TrimRight(address, "/")
	}
	if strings.Contains(address, "//") || !strings.HasPrefix(address, "/") {
		address = pathOf.FindStringSubmatch(address)[1]
	}
	return s.env("BASE_URL", "the scheme and host, as in http://localhost:8080") + strings.TrimRight(address, "/")
}

// secure applies the first of the ways to authenticate that the operation allows.
func (s *spec) secure(r *request, op object) {
	ways := nearest("security", op, s.root)
	if len(ways) == 0 {
		return
	}
	for _, name := range asObject(ways[0]).keys() {
		scheme := s.resolve(s.root.object("components").object("securitySchemes")[name])
		if scheme == nil {
			scheme = s.root.object("securityDefinitions").object(name)
		}
		kind, field := strings.ToLower(cmp.Or(scheme.text("scheme"), scheme.text("type"))), scheme.text("name")
		secret := func() string { return s.env(variableName(name), "the credential of the security scheme "+name) }
		switch {
		case scheme.text("type") == "apiKey" && scheme.text("in") == "query":
			r.addQuery(encode([]pair{{field, secret()}}))
		case scheme.text("type") == "apiKey" && scheme.text("in") == "cookie":
			r.add("Cookie", field+"="+secret())
		case scheme.text("type") == "apiKey":
			r.drop(field)
			r.add(field, secret())
		case kind == "basic":
			s.login(r, s.env("API_USER", "the user's name")+":"+s.env("API_PASSWORD", "the user's password"))
		case kind == "bearer" || kind == "oauth2" || kind == "openidconnect":
			r.drop("Authorization")
			r.add("Authorization", "Bearer "+secret())
		default:
			s.notef("The security scheme %s is of a kind that cannot be written; add its credentials yourself.", name)
		}
	}
}
