SELECT processes[s.processID].serviceName svc, s.operationName op, s.duration*1000 ns
FROM (SELECT processes, unnest(spans) s FROM read_json(getenv('SPANS'), format='newline_delimited', columns={
  spans:'STRUCT(operationName VARCHAR, duration BIGINT, processID VARCHAR)[]', processes:'MAP(VARCHAR, STRUCT(serviceName VARCHAR))'}))
