// A circuit's graph, and its page's view, which is also the query string.
(() => {
  const LEAST = { x: 64, y: 19 }; // pixels to a cell; below that the graph is zoomed out instead
  const MOST = { x: 190, y: 64 };
  const ready = new WeakSet();
  let view = null;

  const rise = (edge, axis) => edge.target().data("place")[axis] - edge.source().data("place")[axis];

  function styles(cell) {
    const colour = topolens.themed;
    const ring = (name, width) => ({ "outline-color": colour(name), "outline-width": width, "outline-offset": 1 });
    const size = "mapData(strength, 0, 1, 7, 19)";
    const boxed = { shape: "round-rectangle", width: (node) => 12 + 6.6 * node.data("label").length, height: 20 };
    const centred = { "text-halign": "center", "text-margin-x": 0, "text-wrap": "none", "text-background-opacity": 0 };
    return Object.entries({
      node: {
        label: "data(label)",
        color: colour("--ink"),
        "font-size": 11,
        "font-family": "Inter, system-ui, sans-serif",
        "text-halign": "right",
        "text-valign": "center",
        "text-margin-x": 3,
        "text-wrap": "ellipsis",
        "text-max-width": (node) => (node.data("room") ?? 1) * cell - 22,
        "text-events": "yes",
        "text-background-color": colour("--paper"),
        "text-background-opacity": 0.8,
      },
      ".feature": { width: size, height: size, "background-color": `mapData(strength, 0, 1, ${colour("--accent-wash")}, ${colour("--accent")})`, "border-width": 1, "border-color": colour("--accent") },
      ".feature.negative": { "background-color": `mapData(strength, 0, 1, ${colour("--warn-wash")}, ${colour("--warn")})`, "border-color": colour("--warn") },
      ".error": { shape: "diamond", width: 14, height: 14, "background-color": colour("--muted"), color: colour("--muted") },
      ".token, .logit, .group": { ...boxed, ...centred, "font-size": 12, "border-width": 1, "border-color": colour("--muted"), "background-color": colour("--wash") },
      ".logit": { "background-color": colour("--good-wash"), "border-color": colour("--good") },
      ".group": { "background-color": colour("--accent-wash"), "border-color": colour("--accent"), "border-width": 2 },
      ".axis": { width: 1, height: 1, "background-opacity": 0, color: colour("--muted"), "text-halign": "left", "text-wrap": "none", "font-size": 10, events: "no" },
      ".pinned": { "font-weight": 700, "border-width": 2.5, "border-color": colour("--ink") },
      "node.tested": ring("--bad", 2),
      ".chosen": ring("--ink", 2.5),
      "node.lit": ring("--warn", 4),
      edge: { width: "data(width)", "line-color": colour("--accent"), opacity: 0.25, "curve-style": "straight", events: "no" },
      ".upright": { "curve-style": "unbundled-bezier", "control-point-distances": (edge) => -12 - 7 * Math.abs(rise(edge, 1)) },
      ".against": { "line-color": colour("--bad"), "line-style": "dashed" },
      "edge.near, edge.hovered": { opacity: 0.75 },
      "edge.tested": { "line-color": colour("--ink"), opacity: 0.9, width: 3 },
    }).map(([selector, style]) => ({ selector, style }));
  }

  function arrange(cy) {
    if (cy.destroyed()) return;
    cy.resize();
    const places = cy.nodes().map((node) => node.data("place"));
    const span = (axis) => Math.max(...places.map((place) => place[axis])) - Math.min(...places.map((place) => place[axis]));
    const x = Math.min(Math.max((cy.width() - 90) / (span(0) + 1.5), LEAST.x), MOST.x);
    const y = Math.min(Math.max((cy.height() - 56) / (span(1) || 1), LEAST.y), MOST.y);
    cy.style(styles(x));
    cy.nodes().positions((node) => ({ x: node.data("place")[0] * x, y: node.data("place")[1] * y }));
    cy.fit(undefined, 14);
    if (cy.zoom() > 1) cy.zoom(1).center();
  }

  function prepare(cy) {
    ready.add(cy);
    const pane = cy.container().closest(".pane");
    cy.off("add remove dragfree viewport resize mouseover mouseout tap select unselect");
    cy.autounselectify(true).boxSelectionEnabled(false).autoungrabify(true);
    cy.on("mouseover mouseout", "node", ({ target, type }) => {
      const over = type === "mouseover";
      pane.querySelector(".circuit-hint").textContent = over ? target.data("hint") : "";
      pane.style.cursor = over && view ? "pointer" : "";
      target.connectedEdges().toggleClass("hovered", over);
    });
    cy.on("tap", ({ target }) => view && (target !== cy || !["subnetwork", "feature"].includes(view.view)) && change({ node: "", group: "", ...target.data("choose") }));
    pane.closest(".view-panel").addEventListener("topolens:claim", ({ detail: { keys } }) =>
      cy.nodes().forEach((node) => void node.toggleClass("lit", Boolean(node.data("keys")?.some((key) => keys.includes(key))))),
    );
    new ResizeObserver(() => arrange(cy)).observe(pane);
  }

  const address = () => `${document.querySelector(".circuit").dataset.address}?${new URLSearchParams(view)}`.replace(/\?$/, "");

  function change(changes) {
    const before = address();
    const moved = ["view", "node", "group", "direction", "depth"].some((name) => name in changes);
    view = Object.fromEntries(Object.entries({ ...view, ...(moved ? { told: "" } : {}), ...changes }).filter(([, value]) => value));
    if (address() !== before) history.pushState(null, "", address());
    if ("view" in changes || "test" in changes) document.querySelector(".circuit-side").scrollTop = 0;
    dash_clientside.set_props("circuit-view", { data: { ...view, once: Date.now() } });
  }

  document.addEventListener("click", ({ target }) => {
    const { show, ask } = target.closest?.("[data-show], [data-ask]")?.dataset ?? {};
    if (show) change(JSON.parse(show));
    if (ask) dash_clientside.set_props("circuit-asked", { data: { ...JSON.parse(ask), once: Date.now() } });
  });
  addEventListener("popstate", () => view && dash_clientside.set_props("circuit-view", { data: Object.fromEntries(new URLSearchParams(location.search)) }));

  dash_clientside.circuits = {
    async draw({ canvas, elements }) {
      const cy = await topolens.cytoscape(canvas);
      if (!ready.has(cy)) prepare(cy);
      cy.elements().remove();
      cy.add(structuredClone(elements));
      cy.edges().filter((edge) => !rise(edge, 0) && Math.abs(rise(edge, 1)) > 1).addClass("upright"); // or they would hide each other
      cy.$(".chosen").connectedEdges().addClass("near");
      arrange(cy);
      return dash_clientside.no_update;
    },
    remember({ once, ...shown }) {
      view = shown;
      history.replaceState(null, "", address());
      return dash_clientside.no_update;
    },
    change: ({ changes }) => change(changes),
  };
})();
