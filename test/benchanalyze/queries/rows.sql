SELECT "service.name" svc, name op, round(duration_ms*1e6)::BIGINT ns
FROM read_json(getenv('SPANS'), format='newline_delimited', columns={name:'VARCHAR', duration_ms:'DOUBLE', 'service.name':'VARCHAR'})
