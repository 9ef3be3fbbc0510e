SELECT localEndpoint.serviceName svc, name op, duration*1000 ns
FROM read_json(getenv('SPANS'), format='array', columns={name:'VARCHAR', duration:'BIGINT', localEndpoint:'STRUCT(serviceName VARCHAR)'})
