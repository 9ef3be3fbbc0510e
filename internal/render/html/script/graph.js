// Choosing a service in the graph picks out its links, there and in the table under it.

/** @param {HTMLElement} graph */
function startGraph(graph) {
  const nodes = all(graph, ".node");

  /** @param {HTMLElement} node */
  function choose(node) {
    const chosen = node.ariaPressed !== "true";
    for (const other of nodes) other.ariaPressed = String(chosen && other === node);
    for (const edge of all(graph, ".edge")) {
      edge.classList.toggle("faded", chosen && edge.dataset.from !== node.dataset.at && edge.dataset.to !== node.dataset.at);
    }
    const table = graph.closest("section")?.querySelector(".table");
    /** @param {string[]} texts */
    const isItsLink = ([link]) => link.startsWith(node.title + " → ") || link.endsWith(" → " + node.title);
    if (table) narrowTable.get(table)?.(chosen ? isItsLink : undefined);
  }

  for (const node of nodes) node.onclick = () => choose(node);
  // A graph that is wider than the page starts at the service at fault.
  const scroller = one(graph, ".scroll");
  for (const node of all(graph, ".blamed")) scroller.scrollLeft = node.offsetLeft + node.offsetWidth - scroller.clientWidth;
}

for (const graph of all(document, ".graph")) startGraph(graph);
