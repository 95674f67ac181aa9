// Selections in the browser. They are written as in the address: node:3, edge:3-7, path:3-7-9, component:0, tokens:ID.
topolens.selections = {
  tokenSets: new Map(), // by target id

  members(drawing, node) {
    drawing.unpacked ??= [drawing.members, drawing.starts].map((text) => topolens.unpack(text));
    const [members, starts] = drawing.unpacked;
    return members.subarray(starts[node], starts[node + 1]);
  },

  async tokenSet(id) {
    if (!this.tokenSets.has(id)) this.tokenSets.set(id, new Set((await topolens.api(`/targets/${id}`)).anchor.parts.flat()));
    return this.tokenSets.get(id);
  },

  // Tokens are named by a target, which keeps the address short and holds in any graph.
  async ofTokens(drawing, tokens) {
    if (!tokens.length) return "";
    const { id } = await topolens.api(`/embeddings/${drawing.asked.embedding}/targets`, "POST", { tokens });
    this.tokenSets.set(id, new Set(tokens));
    return `tokens:${id}`;
  },

  async asTokens(drawing, selection) {
    if (!selection || selection.startsWith("tokens:")) return selection;
    return this.ofTokens(drawing, [...(await this.resolve(drawing, selection)).tokens]);
  },

  // {kind, nodes, partly, tokens}, or null.
  async resolve(drawing, selection) {
    if (!selection) return null;
    const [kind, rest] = selection.split(":");
    if (kind === "tokens") return this.holding(drawing, await this.tokenSet(encodeURIComponent(rest)));
    const nodes = kind === "component" ? (drawing.components[rest] ?? []) : rest.split("-").map(Number);
    return { kind, nodes, tokens: new Set(nodes.flatMap((node) => [...this.members(drawing, node)])) };
  },

  holding(drawing, tokens) {
    const found = { kind: "tokens", nodes: [], partly: [], tokens };
    for (let node = 0; node < drawing.summary.nodes; node++) {
      const members = this.members(drawing, node);
      const count = members.reduce((sum, token) => sum + tokens.has(token), 0);
      if (count) found.nodes.push(node);
      if (count && count < members.length / 2) found.partly.push(node);
    }
    return found;
  },

  // What a tap on a Cytoscape element selects; null for a path that does not exist.
  ofTap(drawing, element, mode, pathStart) {
    const number = (node) => Number(node.id().slice(1));
    const node = element.isNode() ? element : element.source();
    if (mode === "component") return `component:${drawing.components.findIndex((nodes) => nodes.includes(number(node)))}`;
    if (element.isEdge()) return `edge:${element.id().slice(1)}`;
    if (!pathStart || pathStart.same(node)) return `node:${number(node)}`;
    const { path } = node.cy().elements().aStar({ root: pathStart, goal: node });
    const nodes = path?.nodes().map(number);
    return path ? `${mode === "edge" && nodes.length === 2 ? "edge" : "path"}:${nodes.join("-")}` : null;
  },
};
