document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.target.closest?.(".note-form")?.querySelector(".btn-primary").click();
});

document.addEventListener("click", ({ target }) => {
  const { note, do: action } = target.dataset ?? {};
  const thread = note && target.closest("[data-thread]");
  if (!thread) return;
  dash_clientside.set_props({ thread: thread.dataset.thread, part: "asked" }, { data: { note, do: action, at: Date.now() } });
  if (["edit", "reply"].includes(action)) thread.querySelector(".note-form textarea").focus();
});

// What is typed into a note's form outlasts a change of selection and a reload, in the tab's session storage.
dash_clientside.notes = {
  keep(place, ...values) {
    const [{ id: { thread } }, ...inputs] = dash_clientside.callback_context.inputs_list;
    const stored = JSON.parse(sessionStorage.getItem(place.draft));
    const restore = dash_clientside.notes.restored.has(thread) ? null : stored;
    dash_clientside.notes.restored.add(thread);
    if (restore) inputs.forEach(({ id, property }, at) => dash_clientside.set_props(id, { [property]: restore[at] }));
    else if (inputs.some(({ property, value }) => property === "value" && value)) sessionStorage.setItem(place.draft, JSON.stringify(values));
    else sessionStorage.removeItem(place.draft);
    return dash_clientside.no_update;
  },
  restored: new Set(),
};

// People's notes as marks on the mapper graph: below their element, where agents' keywords go above.
(() => {
  const POLL_MS = 1000;
  const views = new Map(); // by side

  function markOf(view, placed) {
    const { kind, nodes } = placed[0].place;
    const words = [...new Set(placed.flatMap(({ note }) => note.keywords))];
    const own = placed.find(({ note }) => note.run_id === view.drawing.run);
    const mark = Object.assign(document.createElement("button"), {
      className: `note-mark ${own ? "" : "carried"}`,
      textContent: `✎ ${words.join(", ") || placed.length}`,
    });
    mark.dataset.meaning = placed.map(({ note }) => `${note.author}: ${(note.claim || note.text).slice(0, 120)}`).slice(-3).join(" · ");
    const component = view.drawing.components.findIndex((each) => each.includes(nodes[0]));
    const selection = { component, tokens: own?.note.target_id }[kind] ?? nodes.join("-");
    mark.disabled = view.side !== "main";
    mark.onclick = () => topolens.mapper.choose(`${kind}:${selection}`);
    return { mark, nodes };
  }

  function place(view) {
    view.frame ??= requestAnimationFrame(() => {
      view.frame = null;
      const taken = [];
      for (const { mark, nodes } of view.marks) {
        const shown = nodes.map((node) => view.cy.$id(`n${node}`)).filter((node) => node.length);
        mark.hidden = !shown.length;
        if (!shown.length) continue;
        const lowest = shown.reduce((a, b) => (a.position("y") > b.position("y") ? a : b));
        const x = lowest.renderedPosition("x") - 4;
        const y = lowest.renderedPosition("y") + lowest.renderedHeight() / 2;
        const width = Math.min(160, 14 + 6.2 * mark.textContent.length);
        // Where marks crowd, the later ones shrink to their sign.
        const crowded = taken.some((other) => Math.abs(other.y - y) < 18 && x < other.x + other.width && other.x < x + width);
        Object.assign(mark.style, { transform: `translate(${x}px, ${y}px)`, maxWidth: crowded ? "22px" : "", textOverflow: crowded ? "clip" : "" });
        if (!crowded) taken.push({ x, y, width });
      }
    });
  }

  function show(view) {
    const groups = Map.groupBy(view.notes.values(), ({ place }) => `${place.kind} ${place.nodes}`);
    view.marks = [...groups.values()].map((placed) => markOf(view, placed));
    view.layer.replaceChildren(...view.marks.map(({ mark }) => mark));
    place(view);
  }

  async function refresh(view) {
    const { run } = view.drawing;
    if (!run || view.asking === run || document.hidden) return;
    view.asking = run;
    const { stamp } = view;
    const answer = await topolens.api(`/graphs/${run}/notes${stamp === null ? "" : `?since=${stamp}`}`).catch(() => null);
    view.asking = null;
    if (!answer || run !== view.drawing.run || stamp !== view.stamp) return;
    view.stamp = answer.stamp;
    for (const each of answer.notes) each.note.deleted_at ? view.notes.delete(each.note.id) : view.notes.set(each.note.id, each);
    if (answer.notes.length) show(view);
  }

  document.addEventListener("topolens:graph", ({ detail: { cy, drawing, side } }) => {
    if (!views.has(side)) {
      const layer = Object.assign(document.createElement("div"), { className: "note-marks" });
      cy.container().after(layer);
      views.set(side, { cy, layer, side });
      cy.on("viewport position resize", () => place(views.get(side)));
      setInterval(() => refresh(views.get(side)), POLL_MS);
    }
    const view = views.get(side);
    const same = drawing.run && drawing.run === view.drawing?.run;
    view.drawing = drawing;
    if (same) return place(view);
    Object.assign(view, { stamp: null, notes: new Map() });
    show(view);
    refresh(view);
  });
})();
