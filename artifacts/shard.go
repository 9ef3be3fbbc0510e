package artifacts

import "time"

// The folders that a merged run may have.
const (
	CollectedDir = "collected" // span files from elsewhere, of which only the operations' traces count
	ShardsDir    = "shards"    // the shards' own runs, where they came from a cluster
)

// Shard says which part of a scenario's one schedule a run sent. Its operations' Seq are those of the whole.
type Shard struct {
	Index   int       `json:"index"` // from 1
	Of      int       `json:"of"`
	StartAt time.Time `json:"start_at,omitzero"`
	Host    string    `json:"host,omitempty"`
	Bodies  string    `json:"bodies,omitempty"` // a digest of what it sends
	// Variables are the scenario's ${env...}. DataFile is where its data was read, if that has SecretColumns.
	Variables     []Variable `json:"variables,omitempty"`
	DataFile      string     `json:"data_file,omitempty"`
	SecretColumns []string   `json:"secret_columns,omitempty"`
}

// Variable stands for a value that is not stored.
type Variable struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
}

// DigestsFile lets a merge redact a traced shard's long secrets in a collector's spans. None can be read back from it.
const DigestsFile = "secrets.digests"

// ShardRow is one shard of a merged run. One that is missing has only its place and its trouble.
type ShardRow struct {
	Shard
	Planned int           `json:"planned"`
	OK      int           `json:"ok"`
	P50     time.Duration `json:"p50_ns"`
	P99     time.Duration `json:"p99_ns"`
	// Behind is how long after the first shard it began to measure, each by its own clock.
	Behind  time.Duration `json:"behind_ns"`
	Trouble ShardTrouble  `json:"trouble,omitempty"`
}

// ShardTrouble is why a shard makes its run no pass.
type ShardTrouble string

// The troubles. A repeated or foreign shard's operations are left out of the run.
const (
	Missing  ShardTrouble = "missing"
	Repeated ShardTrouble = "repeated"
	Foreign  ShardTrouble = "foreign"
	CutOff   ShardTrouble = "cut off"
	Late     ShardTrouble = "late"
	Starved  ShardTrouble = "starved"
)
