// Keeping the mapper page's controls in step with its view. `mapper.js` holds the view itself.
topolens.MapperControls = class {
  static SLIDER_STEPS = 200;

  // The browser's own events are read, as Dash would echo our updates late, and as if they were the user's.
  constructor(root, changed) {
    this.root = root;
    this.shown = {}; // what each control holds
    this.typing = null; // the control with unsent text, which a graph that arrives must not overwrite
    const listen = ({ type, target }) => {
      if (!target.id.startsWith('{"view":')) return;
      const name = JSON.parse(target.id).view;
      const finished = type === "change" || name === "slider" || (target.type === "search" && !target.value);
      this.typing = !finished && ["text", "number", "search"].includes(target.type) ? name : null;
      if (!finished || !target.reportValidity()) return;
      const value = target.type === "checkbox" ? target.checked : target.value;
      if (String(value) === String(this.shown[name] ?? "")) return;
      this.put(name, value); // Dash misses a step of a number's arrows, and would then ignore our putting it back
      changed(name, this.read(name, value));
    };
    for (const type of ["input", "change"]) root.addEventListener(type, listen);
    root.addEventListener("focusout", () => (this.typing = null));
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  put(name, value) {
    if (name === this.typing || String(this.shown[name]) === String(value)) return;
    this.shown[name] = value;
    dash_clientside.set_props({ view: name }, { value });
  }

  // The change to the view that a control asks for.
  read(name, value) {
    if (name === "slider") {
      const [low, high] = this.range;
      return { eps: Number((low * (high / low) ** (value / topolens.MapperControls.SLIDER_STEPS)).toPrecision(4)) };
    }
    if (name === "eps" || name === "intervals") return { [name]: value.trim().replace(",", ".") || "auto" };
    if (name === "beside" && value === "none") return { beside: "" };
    return { [name]: value };
  }

  press(action, isPressed) {
    for (const button of this.root.querySelectorAll(`[data-action="${action}"]`)) {
      const pressed = isPressed(JSON.parse(button.dataset.with));
      button.classList.toggle("active", pressed);
      button.ariaPressed = pressed;
    }
  }

  showView(view) {
    const defaults = { size: "count", width: "jaccard", layout: "force", jaccard: 0, search: "", beside: "none", projection: "pca" };
    for (const [name, usual] of Object.entries(defaults)) this.put(name, view[name] ?? usual);
    this.put("only", Boolean(view.only));
    this.press("mode", ({ mode }) => mode === (view.mode ?? "node"));
    this.press("projection", () => Boolean(view.projection));
    this.find(".mapper-details").hidden = !view.select;
    this.find(".mapper-welcome").hidden = Boolean(view.select);
  }

  showDrawing(drawing, sliding) {
    const { asked, summary } = drawing;
    for (const name of ["embedding", "kind", "lens", "cover", "overlap", "min_points", "metric"]) this.put(name, asked[name]);
    this.put("intervals", summary.settings.intervals);
    this.put("colour", drawing.colour);
    this.put("eps", String(Number(summary.eps.toPrecision(4))));
    if (!sliding) {
      // The range follows eps, so it must hold still under the user's hand.
      const [low, high] = (this.range = summary.eps_range);
      this.put("slider", Math.round((topolens.MapperControls.SLIDER_STEPS * Math.log(summary.eps / low)) / Math.log(high / low)));
    }
    this.press("set", ({ eps }) => eps === asked.eps);
    this.find(".mapper-classical").hidden = asked.kind === "ball";
    this.find(".mapper-draft").hidden = Boolean(drawing.run);
    this.find(".mapper-matches").hidden = drawing.matches === null;
    Object.assign(this.find('[data-action="matches"]'), { textContent: drawing.matches_text, disabled: !drawing.matches });
    Object.assign(this.find('[data-action="noise"]'), { textContent: drawing.noise_text, hidden: !summary.noise });
    this.drawCurve(summary);
  }

  drawCurve({ k_distances: curve, eps }) {
    const [width, height] = [432, 150];
    const pen = Object.assign(this.find(".mapper-curve"), { width, height }).getContext("2d");
    const [low, high] = [Math.min(curve[0], eps), Math.max(curve.at(-1), eps)];
    const y = (value) => height - 8 - ((value - low) / (high - low || 1)) * (height - 40);
    pen.lineWidth = 3;
    pen.strokeStyle = topolens.themed("--muted");
    curve.forEach((value, i) => pen.lineTo((i / (curve.length - 1)) * width, y(value)));
    pen.stroke();
    pen.fillStyle = topolens.themed("--accent");
    pen.fillRect(0, y(eps) - 1, width, 2);
    pen.font = "22px Inter, sans-serif";
    pen.fillText(`eps ${Number(eps.toPrecision(4))}`, 8, y(eps) - 8);
  }
};
