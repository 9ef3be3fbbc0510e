-- Lines are read as text, and only the wanted fields are taken from each: read_json is several times slower.
WITH rs AS (
  SELECT unnest(from_json(j, '{"resourceSpans":[{"resource":{"attributes":[{"key":"VARCHAR","value":{"stringValue":"VARCHAR"}}]},
    "scopeSpans":[{"spans":[{"name":"VARCHAR","startTimeUnixNano":"BIGINT","endTimeUnixNano":"BIGINT"}]}]}]}').resourceSpans) r
  FROM read_csv(getenv('SPANS'), columns={j:'VARCHAR'}, delim=E'\x01', quote='', escape='', header=false, auto_detect=false,
    buffer_size=8000000, max_line_size=1000000)),
ss AS (SELECT list_filter(r.resource.attributes, lambda a: a.key='service.name')[1].value.stringValue svc, unnest(r.scopeSpans) s FROM rs),
sp AS (SELECT svc, unnest(s.spans) p FROM ss)
SELECT svc, p.name op, p.endTimeUnixNano-p.startTimeUnixNano ns FROM sp
