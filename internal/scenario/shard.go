package scenario

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
)

// MaxShards is into how many parts a load can be cut.
const MaxShards = 10_000

// shard makes the plan one of several that send its load together.
func (r *resolver) shard(o Options) error {
	l := &r.Load
	switch {
	case o.Shards == 0 && o.Shard == 0 && o.StartAt.IsZero():
		return nil
	case o.Shards == 0:
		return errors.New("a time to start at goes with a shard, such as 1/1")
	case o.Shard < 1 || o.Shard > o.Shards || o.Shards > MaxShards:
		return fmt.Errorf("there is no shard %d of %d; they count from 1, and there are at most %d", o.Shard, o.Shards, MaxShards)
	case len(r.Groups)+len(r.Build) > 0:
		return fmt.Errorf("%s starts processes or builds them, so it cannot be sharded: each shard would have a system of its own. Deploy the system, and give the load its address", r.Name)
	case r.users > 0 && r.users < o.Shards:
		return fmt.Errorf("%d users are too few for %d shards, since each user belongs to one", r.users, o.Shards)
	case l.Concurrency < o.Shards:
		return fmt.Errorf("a concurrency of %d is too little for %d shards, which share it", l.Concurrency, o.Shards)
	}
	l.Shard, l.Shards, r.StartAt = o.Shard-1, o.Shards, o.StartAt
	return nil
}

// shardRecord is nil for a whole run.
func (p *Plan) shardRecord() *artifacts.Shard {
	if p.Load.Shards == 0 {
		return nil
	}
	host, _ := os.Hostname()
	shard := &artifacts.Shard{Index: p.Load.Shard + 1, Of: p.Load.Shards, StartAt: p.StartAt, Host: host}
	shard.Bodies, shard.Variables = p.sends()
	if source, _ := p.Load.DataFile(); len(p.hidden) > 0 && !strings.Contains(source, "${") {
		shard.DataFile, shard.SecretColumns = p.dataFile(), p.hidden
	}
	return shard
}

// Imports is the paths of the files that the load's files have brought in.
func (p *Plan) Imports() []string { return slices.Compact(slices.Sorted(slices.Values(p.imports))) }

// LoadFiles is the files and folders that the load reads, as the scenario names them.
func (p *Plan) LoadFiles() []string { return slices.Compact(slices.Sorted(slices.Values(p.loadFiles))) }
