# Mistakes to plant. The first cause must have one of the kinds, one of the services, and a text that matches.
- name: n-plus-one
  cause: {kinds: [more-calls], services: [db], text: 'FROM enclosures\b'}
  edits:
    - {file: internal/storage/entry_query_builder.go, find: "EnclosuresByEntryIDs(", put: "enclosuresOfEach("}
    - file: internal/storage/enclosure.go
      put: |
        func (s *Storage) enclosuresOfEach(ids []int64) (all map[int64]model.EnclosureList, err error) {
        	all = map[int64]model.EnclosureList{}
        	for _, id := range ids {
        		if all[id], err = s.EnclosuresByEntryID(id); err != nil {
        			return nil, err
        		}
        	}
        	return all, nil
        }

- name: dropped-index
  cause: {kinds: [slower], services: [db], text: 'FROM enclosures\b'}
  edits:
    - {file: internal/database/migrations.go, find: "CREATE INDEX enclosures_entry_id_idx ON enclosures(entry_id);", put: ""}

- name: connection-for-each-query
  cause: {kinds: [connections], services: [db, app], text: connection}
  edits:
    - {file: internal/database/postgresql.go, find: "IdleConns(minConnections)", put: "IdleConns(0)"}

- name: pool-of-one
  cause: {kinds: [connections], services: [db, app], text: connection}
  both:
    - {file: scenario.yaml, find: "- name: db\n", put: "- name: db\n    delay: 2ms\n"}
  edits:
    - {file: internal/database/postgresql.go, find: "OpenConns(maxConnections)", put: "OpenConns(1)"}

# The deferred unlock comes only after the rest of the request.
# With 2ms, a request would hold the lock for less than the gap between two, and none would wait.
- name: lock-across-request
  cause: {kinds: [waiting], services: [app], text: validateAPIKeyAuth}
  both:
    - {file: scenario.yaml, find: "- name: db\n", put: "- name: db\n    delay: 4ms\n"}
  edits:
    - {file: internal/api/middleware.go, find: '"net/http"', put: "\"net/http\"\n\t\"sync\""}
    - {file: internal/api/middleware.go, put: "\nvar keyUse sync.Mutex\n"}
    - {file: internal/api/middleware.go, find: "m.store.SetAPIKeyUsed", put: "keyUse.Lock()\n\t\tdefer keyUse.Unlock()\n\t\tm.store.SetAPIKeyUsed"}

- name: backoff-before-first-try
  cause: {kinds: [waiting], services: [app], text: withRetries}
  edits:
    - {file: internal/api/entry_handlers.go, find: "b.GetEntry()", put: "withRetries(b.GetEntry)"}
    - file: internal/api/retry.go
      put: |
        package api

        import "time"

        func withRetries[T any](try func() (T, error)) (value T, err error) {
        	for attempt := range 3 {
        		time.Sleep(20 * time.Millisecond << attempt)
        		if value, err = try(); err == nil {
        			break
        		}
        	}
        	return value, err
        }

- name: synced-replies
  cause: {kinds: [disk], services: [app], text: (?i)sync|writ}
  edits:
    - {file: internal/http/response/builder.go, find: &body "WithBodyAsBytes(body []byte) *Builder {", put: "WithBodyAsBytes(body []byte) *Builder {\n\taudit(body)"}
    - file: internal/http/response/audit.go
      put: |
        package response

        import (
        	"os"
        	"slices"
        )

        var auditLog, _ = os.OpenFile(os.Getenv("SCRATCH")+"/audit.log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)

        func audit(body []byte) {
        	for record := range slices.Chunk(body, 4096) {
        		auditLog.Write(record)
        		auditLog.Sync()
        	}
        }

- name: unbounded-cache
  cause: {kinds: [memory], services: [app], text: rememberReply}
  edits:
    - {file: internal/http/response/builder.go, find: *body, put: "WithBodyAsBytes(body []byte) *Builder {\n\trememberReply(b.r, body)"}
    - file: internal/http/response/cache.go
      put: |
        package response

        import (
        	"net/http"
        	"sync"
        )

        var replies sync.Map

        func rememberReply(r *http.Request, body []byte) {
        	slot := make([]byte, 1<<20)
        	for i := copy(slot, body); i < len(slot); i += 512 {
        		slot[i] = '\n'
        	}
        	replies.Store(r, slot)
        }

- name: slow-function
  cause: {kinds: [function], services: [app], text: editDistance|dropDuplicates}
  edits:
    - {file: internal/api/entry_handlers.go, find: "Entries: entries}", put: "Entries: dropDuplicates(entries)}"}
    - file: internal/api/duplicates.go
      put: |
        package api

        import "miniflux.app/v2/internal/model"

        func dropDuplicates(entries model.Entries) (kept model.Entries) {
        	for i, entry := range entries {
        		if i == 0 || editDistance(entry.Content[:400], entries[i-1].Content[:400]) > 0 {
        			kept = append(kept, entry)
        		}
        	}
        	return kept
        }

        func editDistance(a, b string) int {
        	row := make([]int, len(b)+1)
        	for j := range row {
        		row[j] = j
        	}
        	for i := range len(a) {
        		diagonal := row[0]
        		row[0]++
        		for j := range len(b) {
        			if a[i] != b[j] {
        				diagonal++
        			}
        			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
        		}
        	}
        	return row[len(b)]
        }

# The vendored HTML package compiles a pattern for each text that it escapes.
- name: slow-dependency
  cause: {kinds: [function], services: [app], text: 'x/net\b|\bhtml\.(escape|stripControls)'}
  edits:
    - {file: vendor/golang.org/x/net/html/escape.go, find: "func escape(w writer, s string) error {", put: "func escape(w writer, s string) error {\n\ts = stripControls(s)"}
    - file: vendor/golang.org/x/net/html/controls.go
      put: |
        package html

        import "regexp"

        func stripControls(s string) string {
        	return regexp.MustCompile(`[\x00-\x08\p{Cf}\p{Co}\p{Mn}]+`).ReplaceAllString(s, "")
        }

- name: slow-start
  cause: {kinds: [startup], services: [app], text: app}
  edits:
    - {file: internal/cli/cli.go, find: "startDaemon(store)", put: "for range 15 {\n\t\tdecoyHashes = append(decoyHashes, decoyHash())\n\t}\n\tstartDaemon(store)"}
    - file: internal/cli/decoys.go
      put: |
        package cli

        import "miniflux.app/v2/internal/crypto"

        var decoyHashes []string

        func decoyHash() string {
        	hash, _ := crypto.HashPassword(crypto.GenerateRandomStringHex(16))
        	return hash
        }
