// The mapper page. Its whole state is `view`, which is also the query string; every change goes through `set`.
topolens.Workspace = class {
  static SETTINGS = ["graph", "embedding", "layer", "kind", "lens", "cover", "intervals", "overlap", "min_points", "eps", "metric"];
  static LOOKS = ["colour", "size", "width", "jaccard", "layout", "search", "only"];

  constructor(start, graph, beside) {
    Object.assign(this, start, { graph, beside, root: document.querySelector(".mapper") });
    this.controls = new topolens.MapperControls(this.root, (name, changes) => {
      this.sliding = name === "slider";
      if (changes.embedding) this.guarded(() => this.actions.embedding(changes));
      else this.set(changes);
    });
    this.details = new topolens.MapperDetails(this);
    this.projection = new topolens.Scatter(this.root.querySelector(".scatter"), async (tokens, second) =>
      this.choose(await topolens.selections.ofTokens(this.drawing, tokens), second),
    );
    this.controls.press("tool", ({ tool }) => tool === this.projection.tool);
    for (const side of [graph, beside]) side.cy.on("tap", (event) => this.guarded(() => this.tapped(side, event)));
    graph.cy.on("dragfree", "node", ({ target }) => this.guarded(() => this.dragged(target)));
    addEventListener("popstate", () => {
      this.view = Object.fromEntries(new URLSearchParams(location.search));
      this.refresh();
    });
    topolens.bindMapperActions(this);
    this.refresh();
  }

  async guarded(work) {
    try {
      await work();
    } catch (error) {
      topolens.notify(error.message, "danger");
    }
  }

  query(names = Object.keys(this.view), view = this.view) {
    return String(new URLSearchParams(names.filter((name) => view[name]).map((name) => [name, view[name]])));
  }

  // Changes wait their turn, because handing a selection on to another graph takes a request.
  set(changes) {
    this.turn = Promise.resolve(this.turn).then(() => this.guarded(() => this.apply(changes)));
  }

  async apply(changes) {
    const view = { ...this.view, ...("select" in changes || "compare" in changes ? { part: "" } : {}), ...changes };
    if (this.drawing && topolens.Workspace.SETTINGS.some((name) => name in changes)) {
      for (const name of ["select", "compare"]) view[name] = await topolens.selections.asTokens(this.drawing, view[name]);
      // Distances differ from one layer or metric to the next.
      if (("layer" in changes || "metric" in changes) && Number(view.eps ?? this.drawing.asked.eps)) view.eps = "auto";
    }
    const kept = Object.entries(view).filter(([, value]) => value || value === 0);
    this.view = Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
    const gesture = Object.keys(changes).join();
    const continued = gesture === "eps" && this.gesture === gesture && performance.now() - this.changedAt < 800;
    Object.assign(this, { gesture, changedAt: performance.now() });
    history[continued ? "replaceState" : "pushState"](null, "", `?${this.query()}`);
    this.refresh();
  }

  // One pass at a time; changes that come meanwhile, as from the slider, are served together by the next.
  async refresh() {
    this.stale = true;
    if (this.busy) return;
    this.busy = true;
    while (this.stale) {
      this.stale = false;
      await this.guarded(() => this.render());
    }
    this.busy = false;
  }

  async render() {
    const { SETTINGS, LOOKS } = topolens.Workspace;
    const looks = [...LOOKS, ...(this.view.layout ? ["projection"] : [])];
    this.controls.showView(this.view);
    this.beside.pane.hidden = !this.view.beside;
    this.projection.pane.hidden = !this.view.projection;
    const drawing = await this.load(this.graph, "drawing", () => this.query([...SETTINGS, ...looks]), (data, current) => this.showMain(data, current));
    if (!drawing || this.stale) return;
    if (!this.view.graph && !this.view.layer) this.view.layer = String(drawing.asked.layer);
    if (location.search !== `?${this.query()}`) history.replaceState(null, "", `?${this.query()}`);
    const choices = await Promise.all([this.view.select, this.view.compare].map((each) => topolens.selections.resolve(drawing, each)));
    const details = this.guarded(() => this.details.show());
    this.graph.mark(choices);
    await details;
    if (this.stale) return;
    this.tellServer();
    if (this.view.beside) {
      const [embedding, layer] = this.view.beside.split(":");
      const colour = this.view.colour?.startsWith("run:") ? "" : this.view.colour;
      const query = () => this.query(["embedding", "layer", ...looks], { ...this.view, embedding, layer, colour });
      const other = await this.load(this.beside, "drawing", query, (data) => this.show(this.beside, data));
      if (other) this.beside.mark(choices.map((choice) => choice && topolens.selections.holding(other, choice.tokens)));
    }
    if (this.view.projection) {
      const query = () => this.query([...SETTINGS, "colour", "projection"]);
      await this.load(this.projection, "points", query, (data) => this.projection.show(data));
      this.projection.mark(choices.map((choice) => choice?.tokens), drawing.matches && new Set(topolens.unpack(drawing.matches)));
    }
  }

  // Fetch and show a pane's data unless it is there already. Gives null while a run is awaited, or on an error.
  async load(side, route, query, show) {
    const status = side.pane.querySelector(".pane-status");
    const asked = query();
    if (side.outdated) Object.assign(side, { outdated: false, loaded: null });
    if (side.loaded === asked) {
      status.replaceChildren(side.data.empty ?? "");
      return side.data;
    }
    const slow = setTimeout(() => status.replaceChildren(status.textContent || this.words.working), 400);
    try {
      const data = await topolens.api(`/mapper/${route}?${asked}`);
      if (data.waiting) return this.waitFor(data.waiting, status);
      const current = asked === query();
      const shown = show(data, current);
      Object.assign(side, { data, loaded: current ? query() : asked });
      status.replaceChildren(data.empty ?? "");
      clearTimeout(slow);
      await shown;
      return data;
    } catch (error) {
      status.replaceChildren(error.message);
      if (error instanceof TypeError) this.poll = setTimeout(() => this.refresh(), 2000); // the server is away
      if (side === this.graph) this.controls.find(".mapper-draft").hidden = false;
      return null;
    } finally {
      clearTimeout(slow);
    }
  }

  waitFor(run, status) {
    const active = ["queued", "running"].includes(run.status);
    const retry = Object.assign(document.createElement("button"), { className: "btn btn-sm btn-light", textContent: this.words.retry });
    retry.onclick = () => this.guarded(() => topolens.api(`/runs/${run.id}/retry`, "POST").then(() => this.refresh()));
    const share = active && run.progress ? ` ${Math.round(100 * run.progress)}%` : "";
    status.replaceChildren(`${run.title} · ${run.message || this.words.working}${share} `, ...(active ? [] : [retry]));
    clearTimeout(this.poll);
    if (active) this.poll = setTimeout(() => this.refresh(), 250);
    return null;
  }

  async show(side, drawing) {
    const shape = JSON.stringify([drawing.asked, this.view.layout, this.view.layout && this.view.projection, this.view.only && this.view.search]);
    const filled = side.show(drawing.elements, shape !== side.shape);
    side.shape = shape;
    side.cy.autoungrabify(side === this.beside || Boolean(this.view.layout === "anchored"));
    side.pane.querySelector(".pane-caption").textContent = [drawing.headline, ...drawing.notices].join(" · ");
    await filled;
    const detail = { cy: side.cy, drawing, fitted: side.overview()?.zoom ?? 1, side: side === this.graph ? "main" : "beside" };
    document.dispatchEvent(new CustomEvent("topolens:graph", { detail }));
  }

  showMain(drawing, current) {
    if (drawing.run !== this.drawing?.run) this.graphChanged = true;
    this.drawing = drawing;
    this.pathStart = null;
    const shown = this.show(this.graph, drawing);
    if (current) this.controls.showDrawing(drawing, this.sliding);
    const term = (label) => `${drawing.colour}=${label}`;
    const pressed = this.view.search?.startsWith(term("")) && this.view.search.slice(term("").length);
    const choose = (label) => this.set({ search: label === pressed ? "" : term(label) });
    topolens.showLegend(this.root.querySelector(".legend"), drawing.legend, choose, pressed);
    if (drawing.run && current) {
      // A stored graph needs no settings in the address.
      for (const name of topolens.Workspace.SETTINGS) delete this.view[name];
      this.view = { graph: drawing.run, ...this.view };
    }
    return shown;
  }

  tellServer() {
    const { mode, part, beside, ...told } = this.view;
    if (JSON.stringify(told) !== this.told) dash_clientside.set_props("mapper-view", { data: told });
    if (this.graphChanged) dash_clientside.set_props("mapper-trajectory-graph", { data: this.drawing.run });
    Object.assign(this, { told: JSON.stringify(told), graphChanged: false });
  }

  hint(text) {
    this.graph.pane.querySelector(".pane-status").replaceChildren(text);
  }

  choose(selection, second) {
    const comparing = (second || this.comparing) && this.view.select;
    this.comparing = false;
    this.set(comparing ? { compare: selection } : { select: selection, compare: "" });
  }

  async tapped(side, { target, originalEvent }) {
    if (target === side.cy) {
      this.pathStart = null;
      return this.view.select || this.comparing ? this.choose("") : this.refresh();
    }
    const mode = this.view.mode ?? "node";
    const start = this.pathStart?.cy() === side.cy ? this.pathStart : null;
    if (["path", "edge"].includes(mode) && target.isNode() && !start) {
      this.pathStart = target.addClass("first");
      side.marked.merge(target);
      return this.hint(this.words[mode]);
    }
    const selection = topolens.selections.ofTap(side.data, target, mode, start);
    if (!selection) return this.hint(this.words.no_path);
    this.pathStart = null;
    this.choose(side === this.graph ? selection : await topolens.selections.asTokens(side.data, selection), originalEvent?.shiftKey);
  }

  async dragged(node) {
    if (!this.drawing.run || !this.may_drag) return;
    await topolens.api(`/graphs/${this.drawing.run}/positions/${node.id().slice(1)}`, "PUT", node.position());
  }

  reload() {
    this.graph.outdated = true; // also what is on its way
    this.refresh();
  }
};

Object.assign(dash_clientside.mapper, {
  async start(start) {
    const views = await Promise.all(["mapper-graph", "mapper-beside"].map((id) => topolens.GraphView.mounted(id)));
    topolens.mapper = new topolens.Workspace(start, ...views);
    return dash_clientside.no_update;
  },

  land(place) {
    const { graph, projection, words } = topolens.mapper;
    graph.land(place?.nodes.slice(0, 1) ?? [], words.here);
    projection.setTrail(place && [place.token]);
  },
});
