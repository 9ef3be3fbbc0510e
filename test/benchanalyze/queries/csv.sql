SELECT ServiceName svc, SpanName op, Duration ns
FROM read_csv(getenv('SPANS'), auto_detect=false, header=true, delim=',', quote='"', escape='"', buffer_size=8000000, columns={
  Timestamp:'VARCHAR', TraceId:'VARCHAR', SpanId:'VARCHAR', ParentSpanId:'VARCHAR', SpanName:'VARCHAR', SpanKind:'VARCHAR',
  ServiceName:'VARCHAR', ResourceAttributes:'VARCHAR', SpanAttributes:'VARCHAR', Duration:'BIGINT', StatusCode:'VARCHAR', StatusMessage:'VARCHAR'})
