// Sleeps, runs a child, syncs a file and leaks in each request.
const fs = require('fs'), { execFileSync } = require('child_process');
const journal = fs.openSync('journal', 'w'), cell = new Int32Array(new SharedArrayBuffer(4)), kept = [];
const block = Buffer.alloc(256 << 10, 1); // so that a fast disk blocks too

function plantedLock() { Atomics.wait(cell, 0, 0, 6); }
function plantedChild() { execFileSync('sleep', ['0.005']); }
function plantedSync() {
  for (const began = Date.now(); Date.now() - began < 20;) {
    fs.writeSync(journal, block, 0, block.length, 0);
    fs.fsyncSync(journal);
  }
}
function plantedLeak() { kept.push(Buffer.alloc(4 << 20, 1)); }

require('http').createServer((request, response) => {
  plantedLock();
  plantedChild();
  plantedSync();
  plantedLeak();
  response.end();
}).listen(process.argv[2], '127.0.0.1');
