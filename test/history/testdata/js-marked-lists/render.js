// Renders a long API reference, with a list of fields for each type.
const marked = require('marked');

function section(n) {
  const fields = Array.from({ length: 8 }, (_, field) => `- [field${field}](#type${field}): a value of *this* type`);
  return `## Type${n}\n\nWhat this type is for, in a sentence.\n\n${fields.join('\n')}\n\n`;
}

process.stdout.write(marked.parse(Array.from({ length: 300 }, (_, n) => section(n)).join('')));
