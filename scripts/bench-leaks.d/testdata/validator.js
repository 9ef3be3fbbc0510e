// A service that checks each request's record with z-schema, against a schema that is written where it is used.
// Version 3.18.3 kept every such schema for good, and 3.18.2 did not: github.com/zaggino/z-schema/issues/192.
const ZSchema = require(process.env.LIBRARY);
const validator = new ZSchema();

function check(order) {
  return validator.validate(order, {
    type: 'object',
    required: ['id', 'customer'],
    properties: {
      id: {type: 'integer', minimum: 1},
      customer: {type: 'object', properties: {name: {type: 'string', maxLength: 80}, email: {type: 'string'}}},
      lines: {type: 'array', items: {type: 'object', properties: {sku: {type: 'string'}, count: {type: 'integer'}}}},
    },
  });
}

const [host, port] = process.env.ADDR.split(':');
require('http').createServer((_, reply) => {
  reply.end(String(check({id: 1, customer: {name: 'Ada'}, lines: [{sku: 'a', count: 2}]})));
}).listen(port, host);
