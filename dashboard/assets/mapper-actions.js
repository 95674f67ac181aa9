// What the mapper page's buttons and keys do. A button names its action in `data-action`.
topolens.bindMapperActions = (page) => {
  const { selections } = topolens;
  const chooseTokens = async (packed) => page.choose(await selections.ofTokens(page.drawing, [...topolens.unpack(packed)]));
  const stepLayer = (step) => {
    const layer = page.layers[page.layers.indexOf(Number(page.view.layer ?? page.drawing.asked.layer)) + step];
    if (layer !== undefined) page.actions.layer({ layer });
  };

  page.actions = {
    set: (changes) => page.set(changes),
    layer: ({ layer }) => page.set({ layer }),
    mode({ mode }) {
      page.pathStart = null;
      page.set({ mode: mode === "node" ? "" : mode });
    },
    settings() {
      const drawer = page.controls.find(".mapper-settings");
      drawer.hidden = !drawer.hidden;
      page.controls.press("settings", () => !drawer.hidden);
    },
    projection: () => page.set({ projection: page.view.projection ? "" : "pca" }),
    tool({ tool }) {
      page.projection.tool = tool;
      page.controls.press("tool", (each) => each.tool === tool);
    },
    fit: () => [page.graph, page.beside].forEach((side) => side.fit()),
    noise: () => chooseTokens(page.drawing.noise),
    matches: () => chooseTokens(page.drawing.matches),
    compare() {
      if (page.view.compare) return page.set({ compare: "" });
      page.comparing = true;
      page.hint(page.words.compare);
    },
    notes() {
      const notes = document.getElementById("mapper-notes");
      notes.scrollIntoView({ block: "center" });
      notes.querySelector("textarea")?.focus();
    },
    async keep() {
      await topolens.api(`/mapper/keep?${page.query()}`, "POST");
      page.reload();
    },
    async undrag() {
      if (page.drawing.run && page.may_drag) await topolens.api(`/graphs/${page.drawing.run}/positions`, "DELETE");
      page.reload();
    },
    export: ({ type }) =>
      Object.assign(document.createElement("a"), { href: `/api/v1/mapper/export.${type}?${page.query()}`, download: "" }).click(),
    // Another embedding has other layers and attributes, so the page loads afresh.
    async embedding({ embedding }) {
      const sameTokens = page.drawing && page.corpora[embedding] === page.corpora[page.drawing.asked.embedding];
      const select = sameTokens && (await selections.asTokens(page.drawing, page.view.select));
      location.assign(`?${page.query(["embedding", "select"], { embedding, select })}`);
    },
  };

  const stepElement = (step) => {
    const kind = page.view.mode === "component" ? "component" : "node";
    const [selected, number] = (page.view.select ?? "").split(":");
    const count = page.drawing.summary[`${kind}s`];
    if (count) page.choose(`${kind}:${selected === kind ? (Number(number) + step + count) % count : 0}`);
    // The next Tab then goes to the selection's buttons, not through the whole legend.
    Object.assign(page.root.querySelector(".mapper-side"), { tabIndex: -1 }).focus({ preventScroll: true });
  };
  const tapSelected = () => {
    const [kind, number] = (page.view.select ?? "").split(":");
    const [target] = kind === "node" ? page.graph.nodes([number]) : [];
    if (target) page.guarded(() => page.tapped(page.graph, { target }));
  };
  const keys = {
    m: tapSelected,
    ArrowLeft: () => stepLayer(-1),
    ArrowRight: () => stepLayer(1),
    j: () => stepElement(1),
    k: () => stepElement(-1),
    n: () => page.actions.mode({ mode: "node" }),
    e: () => page.actions.mode({ mode: "edge" }),
    p: () => page.actions.mode({ mode: "path" }),
    c: () => page.actions.mode({ mode: "component" }),
    f: page.actions.fit,
    Escape: () => page.set({ select: "", compare: "" }),
  };

  page.root.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-action]");
    if (!button || !(button.dataset.action in page.actions)) return;
    page.sliding = false;
    page.guarded(() => page.actions[button.dataset.action](JSON.parse(button.dataset.with)));
  });
  document.addEventListener("keydown", (event) => {
    const typing = event.target.closest("input, textarea, select, [contenteditable], [role=dialog]");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !page.drawing || !keys[event.key]) return;
    event.preventDefault();
    page.sliding = false;
    keys[event.key]();
  });
};
