// Cytoscape measures every element for each frame and each move of the pointer, which takes 20 to 100 ms for thousands.
// This replaces the two methods of its renderer (3.28) that do so.
topolens.GraphShortcuts = class {
  constructor(view) {
    Object.assign(this, { view, edges: [], nodes: [], renderer: view.cy.renderer() });
    this.renderer.drawLayeredElements = (pen, elements, ratio, extent) => this.draw(pen, ratio, extent);
    this.renderer.findNearestElements = (...asked) => this.nearest(...asked);
  }

  take(elements) {
    // Cytoscape keeps these very positions, so they follow a dragged node.
    const places = new Map(elements.map(({ data, position }) => [data.id, position]));
    const shapes = elements.map(({ data, classes }) => ({
      data,
      alpha: classes ? topolens.GraphView.DIMMED : 1,
      from: places.get(data.source ?? data.id),
      to: places.get(data.target ?? data.id),
    }));
    const { edges = [], nodes = [] } = Object.groupBy(shapes, ({ data }) => (data.source ? "edges" : "nodes"));
    Object.assign(this, { edges, nodes });
  }

  static meeting(shapes, { x1, x2, y1, y2 }) {
    return shapes.filter(({ data, from, to }) => {
      const reach = data.size ?? data.width;
      const across = Math.min(from.x, to.x) - reach <= x2 && Math.max(from.x, to.x) + reach >= x1;
      return across && Math.min(from.y, to.y) - reach <= y2 && Math.max(from.y, to.y) + reach >= y1;
    });
  }

  nearest(x, y, ...rest) {
    const { renderer, view: { cy } } = this;
    const slack = 24 / cy.zoom(); // how far from an edge a finger may land
    const box = { x1: x - slack, x2: x + slack, y1: y - slack, y2: y + slack };
    const near = [this.edges, this.nodes].flatMap((shapes) => topolens.GraphShortcuts.meeting(shapes, box));
    const interactive = near.flatMap(({ data }) => cy.$id(data.id).toArray());
    const narrowed = { __proto__: renderer, getCachedZSortedEles: () => Object.assign(interactive, { interactive }) };
    return Object.getPrototypeOf(renderer).findNearestElements.call(narrowed, x, y, ...rest);
  }

  // Cytoscape still draws what is being dragged, and on top whatever has a halo or a label.
  draw(pen, ratio, extent) {
    const dragged = new Set(this.renderer.getCachedZSortedEles().drag.map((element) => element.id()));
    const shown = (shapes) => topolens.GraphShortcuts.meeting(shapes, extent).filter(({ data }) => !dragged.has(data.id));
    const rim = Number(topolens.themed("--rim"));
    pen.save();
    pen.strokeStyle = topolens.themed("--edge");
    for (const { data, alpha, from, to } of shown(this.edges)) {
      Object.assign(pen, { globalAlpha: alpha, lineWidth: data.width }).beginPath();
      pen.moveTo(from.x, from.y);
      pen.lineTo(to.x, to.y);
      pen.stroke();
    }
    for (const { data, alpha, from: { x, y } } of shown(this.nodes)) {
      Object.assign(pen, { globalAlpha: alpha, fillStyle: data.fill }).beginPath();
      pen.arc(x, y, data.size / 2, 0, 2 * Math.PI);
      pen.fill();
      if (rim) Object.assign(pen, { lineWidth: rim }).stroke();
      for (let slice = 1, angle = -Math.PI / 2; `share${slice}` in data; slice++) {
        Object.assign(pen, { fillStyle: data[`colour${slice}`] }).beginPath();
        pen.moveTo(x, y);
        pen.arc(x, y, data.size / 2, angle, (angle += (data[`share${slice}`] * Math.PI) / 50));
        pen.fill();
      }
    }
    pen.restore();
    const { marked, landed } = this.view;
    const special = [...marked.edges(), ...marked.nodes(), ...landed].filter((element) => !dragged.has(element.id()));
    this.renderer.drawCachedElements(pen, special, ratio, extent);
  }
};
