"""Checks documents against a schema whose definitions refer to each other."""
import jsonschema

KINDS = [f"part{n}" for n in range(30)]
PART = {
    "type": "object",
    "required": ["name"],
    "properties": {"name": {"$ref": "#/definitions/name"}, "count": {"type": "integer", "minimum": 0}},
}
SCHEMA = {
    "$schema": "http://json-schema.org/draft-04/schema#",
    "type": "object",
    "properties": {kind: {"$ref": f"#/definitions/{kind}"} for kind in KINDS},
    "definitions": {"name": {"type": "string", "minLength": 1}, **{kind: PART for kind in KINDS}},
}

for n in range(20):
    jsonschema.validate({kind: {"name": kind, "count": n} for kind in KINDS}, SCHEMA)
print("20 documents are valid")
