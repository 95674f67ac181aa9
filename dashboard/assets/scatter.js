// The projection: a canvas of tokens, with click, box and lasso. Plotly's WebGL traces would need `unsafe-eval`.
topolens.Scatter = class {
  constructor(pane, choose) {
    Object.assign(this, { pane, canvas: pane.querySelector("canvas"), tool: "lasso", chosen: [], trail: [] });
    new ResizeObserver(() => this.draw()).observe(pane);
    if (choose) this.listen(choose);
  }

  show({ tokens, coordinates, codes, palette, caption }) {
    this.tokens = topolens.unpack(tokens);
    this.coordinates = topolens.unpack(coordinates, Float32Array);
    this.colours = Array.from(topolens.unpack(codes), (code) => palette[code] ?? "#c3c9d4");
    this.pane.querySelector(".pane-caption").textContent = caption;
    this.draw();
  }

  // A set of token ids for each selection; with none, `matches` stand out.
  mark(chosen, matches) {
    this.chosen = chosen.some(Boolean) ? chosen : [matches];
    this.draw();
  }

  setTrail(tokens) {
    this.trail = tokens ?? [];
    this.draw();
  }

  place(width, height) {
    const bounds = [0, 1].map((axis) => {
      const values = this.coordinates.filter((_, i) => i % 2 === axis);
      return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
    });
    const room = [width - 40, height - 90];
    const scale = Math.min(...bounds.map(([low, high], axis) => room[axis] / (high - low || 1)));
    const centre = [width / 2, height / 2];
    return this.coordinates.map((value, i) => centre[i % 2] + (value - (bounds[i % 2][0] + bounds[i % 2][1]) / 2) * scale);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.pane;
    if (!this.tokens || !width) return;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const at = (this.places = this.place(width, height));
    const radius = Math.max(1, Math.min(3.2, 130 / Math.sqrt(this.tokens.length)));
    const dot = (i, size) => {
      if (size < 1.5) return pen.fillRect(at[2 * i] - size, at[2 * i + 1] - size, 2 * size, 2 * size);
      pen.beginPath();
      pen.arc(at[2 * i], at[2 * i + 1], size, 0, 2 * Math.PI);
      pen.fill();
    };
    pen.globalAlpha = this.chosen.some(Boolean) ? 0.16 : 0.8;
    this.colours.forEach((colour, i) => {
      pen.fillStyle = colour;
      dot(i, radius);
    });
    pen.globalAlpha = 1;
    this.chosen.forEach((set, index) => {
      const rim = topolens.themed(index ? "--warn" : "--ink");
      this.tokens.forEach((token, i) => {
        if (!set?.has(token)) return;
        pen.fillStyle = rim;
        if (set.size < 2000) dot(i, radius + 1.2);
        pen.fillStyle = this.colours[i];
        dot(i, radius + 0.3);
      });
    });
    const steps = this.trail.map((token) => this.tokens.indexOf(token)).filter((i) => i >= 0);
    pen.strokeStyle = pen.fillStyle = topolens.themed("--ink");
    pen.lineWidth = 1.5;
    pen.beginPath();
    for (const i of steps) pen.lineTo(at[2 * i], at[2 * i + 1]);
    pen.stroke();
    for (const i of steps) dot(i, 4.5);
  }

  listen(choose) {
    const { canvas } = this;
    let corners, backdrop;
    const outline = () => {
      const path = new Path2D();
      const [[x, y], [lastX, lastY]] = [corners[0], corners.at(-1)];
      if (this.tool === "box") path.rect(x, y, lastX - x, lastY - y);
      else for (const corner of corners) path.lineTo(...corner);
      path.closePath();
      return path;
    };
    canvas.onpointerdown = (event) => {
      if (!this.tokens) return;
      corners = [[event.offsetX, event.offsetY]];
      backdrop = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!corners) return;
      corners.push([event.offsetX, event.offsetY]);
      const pen = canvas.getContext("2d");
      pen.putImageData(backdrop, 0, 0);
      pen.stroke(outline());
    };
    canvas.onpointerup = (event) => {
      if (!corners) return;
      const [at, [x, y], path] = [this.places, corners[0], outline()];
      const dragged = corners.some((corner) => Math.hypot(corner[0] - x, corner[1] - y) > 4);
      const away = (i) => Math.hypot(at[2 * i] - x, at[2 * i + 1] - y);
      const nearest = this.tokens.reduce((best, _, i) => (away(i) < away(best) ? i : best), 0);
      const ruler = new OffscreenCanvas(1, 1).getContext("2d");
      const inside = (_, i) => (dragged ? ruler.isPointInPath(path, at[2 * i], at[2 * i + 1]) : i === nearest && away(i) < 8);
      corners = null;
      this.draw();
      choose([...this.tokens.filter(inside)], event.shiftKey);
    };
  }
};
