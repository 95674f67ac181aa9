// The epoch slider of the mapper page, and the badges that count each node's held-out tokens.
(() => {
  let view = null;
  let badges = null;

  function draw() {
    if (!view || view.cy.destroyed()) return;
    const current = badges?.graph === view.drawing.run ? badges.nodes : [];
    const shown = current.filter(([number]) => view.cy.$id(`n${number}`).visible());
    view.layer.replaceChildren(
      ...shown.map(([number, count, astray]) => {
        const node = view.cy.$id(`n${number}`);
        const { x, y } = node.renderedPosition();
        const reach = node.renderedWidth() / 3;
        const badge = Object.assign(document.createElement("span"), { className: "tuning-badge", textContent: count });
        badge.classList.toggle("astray", astray > 0);
        badge.style.transform = `translate(${x + reach}px, ${y - reach - 12}px)`;
        return badge;
      }),
    );
  }

  function schedule() {
    view.frame ??= requestAnimationFrame(() => {
      view.frame = null;
      draw();
    });
  }

  document.addEventListener("topolens:graph", ({ detail: { cy, drawing, side } }) => {
    if (side !== "main" || !document.getElementById("tuning-epoch")) return;
    if (view?.cy !== cy) {
      view = { cy, layer: Object.assign(document.createElement("div"), { className: "graph-overlay" }) };
      cy.container().append(view.layer);
      cy.on("viewport position resize style", () => badges && schedule());
    }
    view.drawing = drawing;
    draw();
  });

  // Going back in the browser's history can change the epoch behind the slider's back.
  addEventListener("popstate", () => view?.moved && location.reload());

  window.dash_clientside = window.dash_clientside ?? {};
  window.dash_clientside.tuning = {
    epochText: (epoch, { texts }) => texts[epoch],
    showEpoch({ embedding }) {
      const page = topolens.mapper;
      if (!page?.drawing) return location.assign(`?embedding=${embedding}`);
      const { seed, ...asked } = page.drawing.asked;
      page.corpora[embedding] = page.corpora[asked.embedding];
      if (view) view.moved = true;
      page.set({ ...asked, graph: "", embedding });
    },
    badges(data) {
      badges = data;
      draw();
    },
  };
})();
