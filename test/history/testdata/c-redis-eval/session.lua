redis.call('hset', KEYS[1], 'page', ARGV[1])
redis.call('sadd', KEYS[2], ARGV[1])
redis.call('expire', KEYS[1], 600)
return redis.call('expire', KEYS[2], 600)
