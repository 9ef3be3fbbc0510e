// A service that reads an XML document of permissions for each request.
import http from 'node:http';
import { XMLParser } from 'fast-xml-parser';

const grant = (n) => `
  <grant>
    <field>Account.Field${n}</field>
    <editable>${n % 2 === 0}</editable>
    <readable>true</readable>
  </grant>`;
const xml = `<?xml version="1.0"?>\n<profile name="sales">${Array.from({ length: 100 }, (_, n) => grant(n)).join('')}\n</profile>`;
const parser = new XMLParser({ ignoreAttributes: false });

function countGrants() {
  return parser.parse(xml).profile.grant.length;
}

http.createServer((req, res) => res.end(JSON.stringify({ grants: countGrants() }))).listen(process.argv[2], '127.0.0.1');
