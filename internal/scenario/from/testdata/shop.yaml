openapi: 3.0.3
servers: [{url: /v1}]
security: [{bearerAuth: []}]
paths:
  /orders/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getOrder
      parameters:
        - {name: since, in: query, required: true, example: 2024-05-01}
        - {name: state, in: query, required: true, schema: {type: array, items: {enum: [open, shut]}}}
        - {name: optional, in: query, schema: {type: string}}
      responses: {200: {description: the order}}
    put:
      operationId: putOrder
      security: [{adminKey: []}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
  /health:
    get: {security: []}
components:
  parameters:
    id: {name: id, in: path, required: true, schema: {type: integer, minimum: 10}}
  securitySchemes:
    bearerAuth: {type: http, scheme: bearer}
    adminKey: {type: apiKey, in: header, name: X-Admin}
  schemas:
    Order:
      allOf:
        - {required: [id, parts], properties: {id: {readOnly: true}, parts: {items: {$ref: "#/components/schemas/Order"}}}}
        - {required: [password], properties: {password: {example: hunter2}, note: {type: string}}}
