package decode

import (
	"bytes"
	"strings"
)

// A redisShape says which of a command's arguments may be named. Any other is a value.
type redisShape int

const (
	noKey      redisShape = iota
	keyFirst              // or a channel
	subcommand            // a word of the command's own comes first
	script                // then the number of keys, and the keys
)

var redisCommands = func() map[string]redisShape {
	all := map[string]redisShape{}
	for shape, commands := range map[redisShape]string{
		noKey: `AUTH HELLO PING ECHO QUIT RESET SELECT INFO TIME DBSIZE MULTI EXEC DISCARD UNWATCH FLUSHDB FLUSHALL SCAN KEYS
			MONITOR SYNC PSYNC`,
		subcommand: `ACL CLIENT CLUSTER COMMAND CONFIG FUNCTION LATENCY MEMORY MODULE OBJECT PUBSUB SCRIPT SLOWLOG XGROUP XINFO`,
		script:     `EVAL EVALSHA EVAL_RO EVALSHA_RO FCALL FCALL_RO`,
		keyFirst: `APPEND DECR DECRBY GET GETDEL GETEX GETRANGE GETSET INCR INCRBY INCRBYFLOAT MGET MSET MSETNX PSETEX SET SETEX
			SETNX SETRANGE STRLEN BITCOUNT BITFIELD BITPOS GETBIT SETBIT
			COPY DEL DUMP EXISTS EXPIRE EXPIREAT EXPIRETIME PERSIST PEXPIRE PEXPIREAT PTTL RENAME RENAMENX RESTORE SORT TOUCH TTL
			TYPE UNLINK WATCH
			HDEL HEXISTS HEXPIRE HGET HGETALL HINCRBY HINCRBYFLOAT HKEYS HLEN HMGET HMSET HRANDFIELD HSCAN HSET HSETNX HSTRLEN HVALS
			BLMOVE BLPOP BRPOP BRPOPLPUSH LINDEX LINSERT LLEN LMOVE LPOP LPOS LPUSH LPUSHX LRANGE LREM LSET LTRIM RPOP RPOPLPUSH
			RPUSH RPUSHX
			SADD SCARD SDIFF SDIFFSTORE SINTER SINTERSTORE SISMEMBER SMEMBERS SMISMEMBER SMOVE SPOP SRANDMEMBER SREM SSCAN SUNION
			SUNIONSTORE
			BZPOPMAX BZPOPMIN ZADD ZCARD ZCOUNT ZINCRBY ZINTERSTORE ZLEXCOUNT ZMSCORE ZPOPMAX ZPOPMIN ZRANDMEMBER ZRANGE ZRANGEBYLEX
			ZRANGEBYSCORE ZRANK ZREM ZREMRANGEBYLEX ZREMRANGEBYRANK ZREMRANGEBYSCORE ZREVRANGE ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE
			ZUNIONSTORE
			XACK XADD XAUTOCLAIM XCLAIM XDEL XLEN XPENDING XRANGE XREVRANGE XTRIM PFADD PFCOUNT PFMERGE GEOADD GEODIST GEOPOS GEOSEARCH
			JSON.DEL JSON.GET JSON.SET PUBLISH SPUBLISH SUBSCRIBE PSUBSCRIBE SSUBSCRIBE UNSUBSCRIBE PUNSUBSCRIBE SUNSUBSCRIBE`,
	} {
		for command := range strings.FieldsSeq(commands) {
			all[command] = shape
		}
	}
	return all
}()

// name names a command by its first arguments, of which the first is in upper case.
func (d *redis) name(args [][]byte) string {
	switch shape := redisCommands[string(args[0])]; {
	case !isRedisWord(args[0]):
		return unknownCommand
	case shape == keyFirst && len(args) > 1:
		return d.names.Key(string(args[0]), args[1])
	case shape == script && len(args) > 3 && string(args[2]) != "0":
		return d.names.Key(string(args[0]), args[3])
	case shape == subcommand && len(args) > 1 && isRedisWord(bytes.ToUpper(args[1])):
		return d.names.Plain(bytes.ToUpper(bytes.Join(args[:2], []byte(" "))))
	}
	return d.names.Plain(args[0])
}

// unknownCommand stands for a word that is no command, and so may be anything.
const unknownCommand = "unknown command"

func isRedisWord(word []byte) bool {
	return len(word) > 0 && len(word) <= 24 && !bytes.ContainsFunc(word, func(r rune) bool {
		return (r < 'A' || r > 'Z') && r != '.' && r != '_' && r != '-'
	})
}
