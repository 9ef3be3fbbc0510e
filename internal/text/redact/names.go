package redact

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func oneOf(words string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(strings.Fields(words), "|") + `)$`)
}

var (
	camelHump = regexp.MustCompile(`([a-z])([A-Z])`)
	letters   = regexp.MustCompile(`[a-z]+`)

	// A strong word makes a secret wherever it stands in a name, and a weak one only at the end.
	strong = oneOf(`.*passw.* .*passphrase .*secrets? .*tokens? .*credentials? creds .*authori[sz]ation
		.*(api|access|private|secret|subscription|account|app|auth|license|master)keys?`)
	weak = oneOf(`o?auth authentication (basic|master)auth bearer .*jwt .*cookies? session .*sess(ion)?id sig .*signature
		pass (require|db|ssh|store|key)pass pwd pw pat salt pepper otp totp sid webhook`)
	// These may follow a weak word and leave it the end.
	filler = oneOf(`id value data string base b v`)
	// A name that starts or ends so is a setting about a secret.
	switches = oneOf(`max min num no use skip enable disable allow xdg desktop`)
	about    = oneOf(`files? path dir url uri endpoint host port addr address sock server service issuer audience
		ttl timeout expiry expires lifetime age interval seconds ms count size length limit bytes rate
		type mode method format algorithm alg encryption policy provider backend store enabled disabled required
		name user username prefix suffix pattern field column space serializer deserializer
		header hasher driver engine class scheme scope scopes version region domain level`)
	// These keys find things, and open nothing.
	plainKey = oneOf(`sort order group partition shard hash range row primary foreign unique index lookup search
		cache object routing idempotency dedup public pub hot config`)

	common = oneOf(`true false none null auto basic bearer trust enabled disabled required optional default local localhost
		dev development staging production prod memory file cookie redis database error debug info
		test testing demo example dummy changeme secret password passwd pass token user admin root guest
		postgres postgresql mysql mariadb mongo mongodb rabbitmq minio minioadmin elastic kafka \d{0,5}`)
	fileName = regexp.MustCompile(`^(\.\.?|~)/|^[\w./-]+\.(pem|key|crt|p12|jks|json|ya?ml|toml|conf|txt|js|py|sh|jar)$`)
)

// Name reports whether the name of a variable, flag, header or parameter suggests a secret.
// It goes by whole words, so that monkey and KEYSPACE do not.
func Name(name string) bool {
	words := letters.FindAllString(strings.ToLower(camelHump.ReplaceAllString(name, "${1}_$2")), -1)
	for len(words) > 1 && filler.MatchString(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if n := len(words); n > 1 && words[n-1] == "url" && words[n-2] == "webhook" { // whoever has it can post
		return true
	}
	if len(words) == 0 || name == "PWD" || switches.MatchString(words[0]) || about.MatchString(words[len(words)-1]) {
		return false
	}
	for i, word := range words {
		if (word == "key" || word == "keys") && (i == 0 || !plainKey.MatchString(words[i-1])) {
			return true
		}
	}
	return slices.ContainsFunc(words, strong.MatchString) || weak.MatchString(words[len(words)-1])
}

var credential = regexp.MustCompile(`(?i)(passw(or)?d|secret|token|authori[sz]ation|api[._-]?key|cookie)$`)

// Credential is [Name] for the attributes of spans, among which many are keys and sessions that open nothing.
func Credential(name string) bool { return credential.MatchString(name) && Name(name) }

var identifier = regexp.MustCompile(`[\w-]+`)

// InData is [Name] for each name in a data column, a capture or a body. There a bare key is that
// of a record.
func InData(text string) bool {
	return slices.ContainsFunc(identifier.FindAllString(text, -1), func(name string) bool {
		return !strings.EqualFold(name, "key") && Name(name) || strings.EqualFold(name, "pin")
	})
}

// Ordinary reports whether a value under a secret's name is a common word, a small number or a
// file's name. To blank its every echo would garble a log, and hide nothing.
func Ordinary(value string) bool { return common.MatchString(strings.ToLower(value)) || isFile(value) }

func isFile(value string) bool {
	if filepath.IsAbs(value) { // or base64, which may start with a slash too
		if _, err := os.Stat(value); err == nil {
			return true
		}
	}
	return fileName.MatchString(value)
}
