package spans

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/sqltext"
)

const (
	serviceKey     = "service.name"
	unknownService = "unknown_service"

	noAttr = ^AttrID(0)
)

// A resource is what produced a span.
type resource struct {
	service uint32 // into dictionary.names
	attrs   []AttrID
}

// A dictionary numbers the strings of one reading, for all its goroutines. The numbers depend on
// which goroutine came first, so finish renumbers whatever the store shows.
type dictionary struct {
	mu          sync.Mutex
	names       []string // of spans, services and Jaeger processes; 0 is "", 1 is unknownService
	nameIDs     map[string]uint32
	spanNames   int
	attrs       []Attribute
	keys        map[string]*keyValues
	tooManyKeys bool
	resources   []resource // 0 stands for none
	resourceIDs map[string]uint32
	textIDs     map[traceID]string
	notUTF8     sync.Map // the strings that were not, as they are kept
	*redactor
	detailSet
}

type keyValues struct {
	key    string
	values map[string]AttrID
	pinned map[string]AttrID // kept even if the key is id-like
	idLike bool
}

func newDictionary(pinned []Attribute, secrets *redact.Set) *dictionary {
	d := &dictionary{
		redactor:    &redactor{secrets: secrets},
		names:       []string{"", unknownService},
		nameIDs:     map[string]uint32{"": 0, unknownService: 1},
		keys:        map[string]*keyValues{},
		resources:   []resource{{service: 1}},
		resourceIDs: map[string]uint32{},
		textIDs:     map[traceID]string{},
	}
	d.detailIDs = map[string]AttrID{}
	for _, a := range pinned {
		id, _ := d.attr([]byte(a.Key), []byte(a.Value))
		if k := d.keys[Shorten(a.Key)]; id != noAttr {
			if k.pinned == nil {
				k.pinned = map[string]AttrID{}
			}
			k.pinned[Shorten(a.Value)] = id
		}
	}
	return d
}

// Shorten returns an attribute's key or value as a store keeps it.
func Shorten(s string) string { return shorten(s, MaxValueLen) }

func shorten(s string, limit int) string {
	if len(s) > limit {
		n := limit
		for n > limit-utf8.UTFMax && !utf8.RuneStart(s[n]) {
			n--
		}
		s = s[:n] + "…"
	}
	return validText(s)
}

// validText spells out the bytes that are not UTF-8, so that texts which differ stay apart.
func validText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return text.Safe(s)
}

// head returns as much of b as Shorten looks at.
func head(b []byte) []byte { return b[:min(len(b), MaxValueLen+1)] }

// decode returns what keep makes of b, and notes text that is not UTF-8. Doing so here, once for each distinct
// string, spares the bytes of a large JSON file a pass of their own.
func (d *dictionary) decode(b []byte, keep func(string) string) string {
	s := keep(string(b))
	if strings.Contains(s, `\x`) && !utf8.Valid(b) {
		d.notUTF8.Store(s, true)
	}
	return s
}

// showsNotUTF8 asks the store, since a worker may have decoded text that proved to be no span.
func (d *dictionary) showsNotUTF8(s *Store) bool {
	has := func(text string) bool { _, ok := d.notUTF8.Load(text); return ok }
	return slices.ContainsFunc(s.Ops, func(op Operation) bool { return has(op.Service) || has(op.Name) }) ||
		slices.ContainsFunc(s.Attributes, func(a Attribute) bool { return has(a.Key) || has(a.Value) })
}

var withoutJoiners = strings.NewReplacer("\u200c", "", "\u200d", "", "\ufe0f", "")

// name numbers the name of a span, or else of a service or process.
func (d *dictionary) name(b []byte, ofSpan bool) (uint32, error) {
	if len(b) > MaxName {
		return 0, errNameLength
	}
	s := sqltext.Queries(d.decode(b, validText))
	if ofSpan {
		s = d.secrets.Text(s)
	}
	// White space, and the joiners that emoji and some scripts need, stay until unifySpellings has seen the other names.
	// A CSV reader would change a carriage return.
	if plain := Name(s); plain != strings.Join(strings.Fields(withoutJoiners.Replace(s)), " ") || strings.Contains(s, "\r") {
		s = plain
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	id, ok := d.nameIDs[s]
	if !ok {
		// finish counts operations exactly; this ends a hopeless reading early.
		if max(d.spanNames, len(d.names)-2-d.spanNames) > MaxOperations {
			return 0, errOperations
		}
		if ofSpan {
			d.spanNames++
		}
		id = uint32(len(d.names))
		d.names = append(d.names, s)
		d.nameIDs[s] = id
	}
	return id, nil
}

// attr numbers a key and value, or returns noAttr. closed says that no value of this key will get
// a number any more.
func (d *dictionary) attr(rawKey, rawValue []byte) (id AttrID, closed bool) {
	key := d.decode(head(rawKey), Shorten)
	value := d.decode(head(rawValue), Shorten)
	value = d.value(key, value)
	d.mu.Lock()
	defer d.mu.Unlock()
	k := d.keys[key]
	if k == nil {
		if len(d.keys) >= MaxKeys {
			d.tooManyKeys = true
			return noAttr, true
		}
		k = &keyValues{key: key, values: map[string]AttrID{}}
		d.keys[key] = k
	}
	if id, ok := k.pinned[value]; ok {
		return id, false
	}
	if id, ok := k.values[value]; ok {
		return id, false
	}
	if len(k.values) >= MaxValues {
		k.idLike, k.values = true, nil
	}
	if k.idLike {
		return noAttr, k.pinned == nil
	}
	id = AttrID(len(d.attrs))
	d.attrs = append(d.attrs, Attribute{k.key, value})
	k.values[value] = id
	return id, false
}

func (d *dictionary) resource(key []byte, service uint32, attrs []AttrID) uint32 {
	d.mu.Lock()
	defer d.mu.Unlock()
	id, ok := d.resourceIDs[string(key)]
	if !ok {
		id = uint32(len(d.resources))
		d.resources = append(d.resources, resource{service, append([]AttrID(nil), attrs...)})
		d.resourceIDs[string(key)] = id
	}
	return id
}

func (d *dictionary) textID(id traceID, text []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, ok := d.textIDs[id]; !ok {
		d.textIDs[id] = Shorten(string(head(text)))
	}
}
