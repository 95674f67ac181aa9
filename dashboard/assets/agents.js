// Keywords and trajectories, drawn on a layer above the mapper graph.
(() => {
  const POLL_MS = 500;
  // A component's size on screen, in pixels, from which it gets a label, and from which its nodes take over.
  const [LABELS_FROM, NODE_LABELS_FROM] = [22, 260];
  const LINE = 16;
  const views = new Map(); // by side
  const labels = new Map(); // by graph run
  const asking = new Set();
  const ruler = document.createElement("canvas").getContext("2d");
  let keywordsOn = false;
  let trail = null;

  const nodeOf = (view, number) => view.cy.$id(`n${number}`);

  function say(name) {
    const state = document.getElementById("graph-keywords-state");
    if (state) state.textContent = state.dataset[name] ?? "";
  }

  async function fetchKeywords(run) {
    if (!run) return say("unkept");
    if (asking.has(run)) return;
    if (labels.get(run)?.verified) return say(null);
    asking.add(run);
    try {
      while (keywordsOn && [...views.values()].some((view) => view.drawing.run === run)) {
        const answer = await topolens.api(`/graphs/${run}/keywords`, "POST");
        if (answer.problem) throw new Error(answer.problem);
        ruler.font = `560 11px ${getComputedStyle(document.body).fontFamily}`;
        for (const label of answer.keywords) {
          label.text = label.words.join(" · ");
          label.width = ruler.measureText(label.text).width + 10;
          label.strength = label.verdict === "unsupported" ? 0 : Math.max(0, 2 * (label.score ?? 0.5) - 1);
        }
        answer.keywords.sort((a, b) => b.strength - a.strength);
        labels.set(run, answer);
        views.forEach(schedule);
        const some = answer.keywords.length;
        say(answer.pending ? (some ? "verifying" : "waiting") : some ? null : "none");
        if (!answer.pending) break;
        await new Promise((resume) => setTimeout(resume, POLL_MS));
      }
    } catch (error) {
      say(null);
      topolens.notify(error.message, "danger");
    } finally {
      asking.delete(run);
    }
  }

  // The box on screen of each component, and whether it is large enough for its nodes to speak.
  function componentBoxes(view) {
    const owner = new Map();
    const boxes = view.drawing.components.map((nodes) => {
      const box = { x1: Infinity, x2: -Infinity, y1: Infinity, y2: -Infinity };
      for (const number of nodes) {
        const node = nodeOf(view, number);
        if (!node.visible()) continue;
        const { x, y } = node.renderedPosition();
        Object.assign(box, { x1: Math.min(box.x1, x), x2: Math.max(box.x2, x) });
        Object.assign(box, { y1: Math.min(box.y1, y), y2: Math.max(box.y2, y) });
        if (node.height() > (box.largest?.height() ?? 0)) box.largest = node;
        owner.set(number, box);
      }
      const size = Math.max(box.x2 - box.x1, box.y2 - box.y1) + (box.largest?.renderedHeight() ?? 0);
      box.open = size > NODE_LABELS_FROM && view.cy.zoom() > 1.3 * view.fitted;
      box.legible = size >= LABELS_FROM;
      return box;
    });
    return { boxes, owner };
  }

  function keywordLabels(view) {
    const answer = keywordsOn && labels.get(view.drawing.run);
    if (!answer) return [];
    const { boxes, owner } = componentBoxes(view);
    const [width, height, placed] = [view.cy.width(), view.cy.height(), []];
    for (const label of answer.keywords) {
      const isNode = label.kind === "node";
      const box = isNode ? owner.get(label.number) : boxes[label.number];
      if (!box?.legible || box.open !== isNode) continue;
      const node = isNode ? nodeOf(view, label.number) : box.largest;
      const x = node.renderedPosition("x") - label.width / 2;
      const y = node.renderedPosition("y") - node.renderedHeight() / 2 - LINE - 1;
      const outside = x + label.width < 0 || x > width || y + LINE < 0 || y > height;
      const overlaps = (other) =>
        Math.abs(other.y - y) < LINE + 2 && x < other.x + other.label.width && other.x < x + label.width;
      if (!outside && !placed.some(overlaps)) placed.push({ label, x, y });
    }
    return placed.map(({ label, x, y }) => {
      const span = Object.assign(document.createElement("span"), { className: `graph-keyword ${label.kind}` });
      span.textContent = label.text;
      span.style.transform = `translate(${x}px, ${y}px)`;
      span.style.opacity = answer.verified ? 0.45 + 0.55 * label.strength : 0.6;
      return span;
    });
  }

  function shape(name, attributes = {}, text = "") {
    const element = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    element.textContent = text;
    return element;
  }

  // Steps in one place share a badge. A dashed line passes over unattached steps.
  function trailDrawing(view) {
    if (!trail || trail.graph !== view.drawing.run) return [];
    const [svg, badges] = [shape("svg", { class: "trail" }), new Map()];
    let last = null;
    trail.steps.forEach(({ nodes }, number) => {
      const points = nodes.map((node) => nodeOf(view, node).renderedPosition()).filter(Boolean);
      if (!points.length) return;
      const [x, y] = ["x", "y"].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
      const style = last?.number === number - 1 ? "" : "gap";
      if (last) svg.append(shape("line", { x1: last.x, y1: last.y, x2: x, y2: y, class: style }));
      last = { x, y, number };
      badges.set(`${nodes}`, { x, y, numbers: [...(badges.get(`${nodes}`)?.numbers ?? []), number] });
    });
    for (const { x, y, numbers } of badges.values()) {
      const text = numbers.join(",");
      const width = 11 + 5.5 * text.length;
      svg.append(shape("rect", { x: x - width / 2, y: y - 8, width, height: 16, rx: 8 }), shape("text", { x, y }, text));
    }
    return [svg];
  }

  function schedule(view) {
    view.frame ??= requestAnimationFrame(() => {
      view.frame = null;
      if (!view.cy.destroyed()) view.layer.replaceChildren(...keywordLabels(view), ...trailDrawing(view));
    });
  }

  document.addEventListener("topolens:graph", ({ detail: { cy, drawing, fitted, side } }) => {
    let view = views.get(side);
    if (view?.cy !== cy) {
      const layer = Object.assign(document.createElement("div"), { className: "graph-overlay" });
      cy.container().append(layer);
      views.set(side, (view = { cy, layer }));
      cy.on("viewport position resize style", () => schedule(view));
    }
    Object.assign(view, { drawing, fitted });
    if (keywordsOn) fetchKeywords(drawing.run);
    schedule(view);
  });

  // Folding the trajectory's panel away takes its drawing with it.
  const folded = ({ target }) => !target.open && target.querySelector("#trajectory-result");
  document.addEventListener("toggle", (event) => folded(event) && dash_clientside.agents.trail(null), true);

  window.dash_clientside = window.dash_clientside ?? {};
  window.dash_clientside.agents = {
    keywords(on) {
      keywordsOn = on;
      say(null);
      for (const view of views.values()) {
        if (on) fetchKeywords(view.drawing.run);
        schedule(view);
      }
      return dash_clientside.no_update;
    },
    trail(data) {
      trail = data;
      const tokens = data?.steps.map((step) => step.token).filter((token) => token !== null);
      topolens.mapper?.projection.setTrail(tokens ?? []);
      views.forEach(schedule);
    },
  };
})();
