// Drawing a mapper graph in Cytoscape, with its legend. The server decides every colour, size and position.
topolens.unpack = (text, Type = Int32Array) => {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Type(bytes.buffer);
};

topolens.themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

// dash-cytoscape mounts after the callback that first needs it.
topolens.cytoscape = async (id) => {
  while (!document.getElementById(id)?._cyreg?.cy) await new Promise(requestAnimationFrame);
  return document.getElementById(id)._cyreg.cy;
};

topolens.GraphView = class {
  static SLICES = 8;
  static DIMMED = 0.14;
  static LARGE_FROM = 1500; // elements; from it on, panning moves a snapshot

  static async mounted(id) {
    return new this(await topolens.cytoscape(id));
  }

  constructor(cy) {
    this.cy = cy;
    this.pane = cy.container().closest(".pane");
    Object.assign(this, { marked: cy.collection(), landed: cy.collection() });
    // The component reports each of these to Dash, which would render the page again on every frame.
    cy.off("add remove dragfree viewport resize mouseover mouseout tap select unselect");
    cy.autounselectify(true).boxSelectionEnabled(false);
    cy.style(this.styles());
    this.shortcuts = new topolens.GraphShortcuts(this);
    cy.on("mouseover mouseout", "node, edge", ({ type }) => {
      cy.container().style.cursor = type === "mouseover" ? "pointer" : "";
    });
    cy.on("zoom", () => this.sizeHalos());
    new ResizeObserver(() => this.fit()).observe(this.pane);
  }

  styles() {
    const halo = (colour) => ({
      "underlay-color": topolens.themed(colour),
      "underlay-opacity": 0.4,
      "underlay-padding": 9,
      "underlay-shape": "ellipse",
    });
    const ink = topolens.themed("--ink");
    const slices = Array.from({ length: topolens.GraphView.SLICES }, (_, i) => [
      `node[share${i + 1}]`,
      { [`pie-${i + 1}-background-color`]: `data(colour${i + 1})`, [`pie-${i + 1}-background-size`]: `data(share${i + 1})` },
    ]);
    return [
      ["node[size]", { width: "data(size)", height: "data(size)", "background-color": "data(fill)" }],
      ["node[size]", { "border-width": Number(topolens.themed("--rim")), "border-color": topolens.themed("--edge") }],
      ...slices,
      ["edge[width]", { width: "data(width)", "line-color": topolens.themed("--edge"), "curve-style": "haystack", "haystack-radius": 0 }],
      [".dimmed", { opacity: topolens.GraphView.DIMMED }],
      [".second", halo("--warn")],
      [".first", halo("--accent")],
      ["node.first, node.second", { "border-width": 2, "border-color": ink, opacity: 1, "z-index": 2 }],
      ["edge.first, edge.second", { "line-color": ink, opacity: 1, "underlay-padding": 6 }],
      [".partly", { "underlay-opacity": 0.22, "underlay-padding": 6, "border-width": 1 }],
      [
        "node[landed]",
        {
          label: "data(landed)",
          color: topolens.themed("--paper"),
          "text-background-color": ink,
          "text-background-opacity": 1,
          "text-background-padding": 4,
          "text-margin-y": -8,
          "font-size": 18,
          "z-index": 3,
        },
      ],
    ].map(([selector, style]) => ({ selector, style }));
  }

  // A large graph is on screen before Cytoscape has taken it in, which is when this resolves.
  async show(elements, refit) {
    const { cy } = this;
    const large = elements.length > topolens.GraphView.LARGE_FROM;
    cy.batch(() => cy.elements().remove());
    Object.assign(this, { marked: cy.collection(), landed: cy.collection() });
    this.shortcuts.take(elements);
    cy.renderer().textureOnViewport = large;
    if (refit) this.fit();
    if (large) await cy.forceRender().promiseOn("render").then(() => new Promise(requestAnimationFrame));
    cy.batch(() => cy.add(elements));
  }

  // The zoom and pan that show the whole graph. Cytoscape would measure each element for them.
  overview() {
    const { nodes } = this.shortcuts;
    const ends = (axis, sign) => nodes.map(({ from, data }) => from[axis] + (sign * data.size) / 2);
    const [x1, y1, x2, y2] = [Math.min(...ends("x", -1)), Math.min(...ends("y", -1)), Math.max(...ends("x", 1)), Math.max(...ends("y", 1))];
    return nodes.length ? this.cy.getFitViewport({ x1, y1, x2, y2 }, 36) : undefined;
  }

  fit() {
    const { cy } = this;
    if (cy.destroyed()) return;
    cy.resize();
    const overview = this.overview();
    if (!overview) return;
    cy.viewport(overview);
    if (cy.zoom() > 1.2) cy.zoom({ level: 1.2, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
  }

  // Labels the node where a typed sentence lands; with no node, none.
  land(numbers, text) {
    this.landed.removeData("landed");
    this.landed = this.nodes(numbers).data("landed", text);
  }

  nodes(numbers) {
    return this.cy.collection(numbers.map((node) => this.cy.$id(`n${node}`)[0]).filter(Boolean));
  }

  // A few marked nodes must stand out however far the view is zoomed out.
  sizeHalos() {
    if (this.marked.length < 100) this.marked.nodes().not(".partly").style("underlay-padding", Math.max(9, 7 / this.cy.zoom()));
  }

  // Each choice is {kind, nodes, partly} or null; `partly` lists nodes that are less than half selected.
  mark(choices) {
    const { cy } = this;
    cy.batch(() => {
      this.marked.removeClass("first second partly").removeStyle("underlay-padding");
      this.marked = cy.collection();
      choices.forEach((choice, index) => {
        if (!choice) return;
        const nodes = this.nodes(choice.nodes);
        const parts = choice.kind === "tokens" ? nodes : nodes.union(nodes.edgesWith(nodes));
        this.marked.merge(parts.addClass(index ? "second" : "first"));
        this.nodes(choice.partly ?? []).addClass("partly");
      });
      this.sizeHalos();
    });
  }
};

// With `choose`, each label is a button, and `current` is the one that is pressed.
topolens.showLegend = (box, legend, choose, current) => {
  const make = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };
  const swatch = (background, className = "") => {
    const made = make("i", { className });
    made.style.background = background;
    return made;
  };
  const entry = ([label, colour, count], clickable) =>
    make(
      clickable ? "button" : "span",
      clickable ? { onclick: () => choose(label), ariaPressed: label === current } : {},
      swatch(colour),
      label,
      make("small", {}, count.toLocaleString(document.documentElement.lang)),
    );
  const entries = legend.scale
    ? [make("span", {}, legend.low, swatch(`linear-gradient(90deg, ${legend.scale})`, "scale"), legend.high)]
    : [...legend.labels.map((each) => entry(each, choose)), ...(legend.other ? [entry(legend.other)] : [])];
  box.tabIndex = 0;
  box.replaceChildren(make("b", {}, legend.name), ...entries);
};

dash_clientside.mapper = {
  async tile({ canvas, elements, legend, points, chosen }) {
    const view = await topolens.GraphView.mounted(canvas);
    const tile = view.pane.closest(".graph-tile");
    await view.show(elements, true);
    view.mark(chosen);
    topolens.showLegend(tile.querySelector(".legend"), legend);
    if (points) {
      const scatter = new topolens.Scatter(tile.querySelector(".scatter"));
      scatter.show(points);
      scatter.mark(chosen.map((choice) => choice && new Set(choice.tokens)));
    }
    return dash_clientside.no_update;
  },
};
