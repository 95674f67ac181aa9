// Presenting and following. The part that a tab plays outlasts page loads, in its session storage.
(() => {
  const POLL_MS = 500;
  const KEY = "topolens-presentation";
  const part = () => JSON.parse(sessionStorage.getItem(KEY));
  const play = (next) => sessionStorage.setItem(KEY, JSON.stringify(next));
  const graph = () => topolens.mapper?.drawing && topolens.mapper.graph.cy;
  let bar = null;
  let running = false;
  let sent = null;
  let framed = null;

  function ownView() {
    const box = graph()?.extent();
    const path = location.pathname + location.search;
    return { path, load: String(performance.timeOrigin), extent: box ? [box.x1, box.y1, box.w, box.h] : null };
  }

  async function stop() {
    const { session, presenting } = part() ?? {};
    play(null);
    bar?.remove();
    bar = null;
    if (presenting) await topolens.api(`/sessions/${session}/presentation`, "DELETE");
  }

  function showBar({ caption, stop: label }) {
    if (!bar) {
      bar = Object.assign(document.createElement("div"), { className: "presentation-bar", role: "status" });
      bar.append(document.createElement("span"), Object.assign(document.createElement("button"), { onclick: stop }));
      document.body.append(bar);
    }
    [caption, label].forEach((text, i) => bar.children[i].textContent === text || (bar.children[i].textContent = text));
  }

  async function present({ session, project }) {
    const view = ownView();
    const changed = JSON.stringify(view) !== sent;
    if (!changed || !location.pathname.startsWith(project)) return;
    await topolens.api(`/sessions/${session}/presentation`, "PUT", view);
    sent = JSON.stringify(view);
  }

  // Only a change moves the follower, who may look around in between.
  function follow(mine, { path, load, extent }) {
    if (path !== mine.path || load !== mine.load) {
      play({ ...mine, path, load });
      if (load !== mine.load || !graph() || !path.startsWith(`${location.pathname}?`)) return location.assign(path);
      history.pushState(null, "", path);
      dispatchEvent(new PopStateEvent("popstate"));
    }
    const cy = graph();
    const frame = JSON.stringify([extent, topolens.mapper?.graph.loaded]);
    if (!cy || !extent || frame === framed) return;
    framed = frame;
    const [x, y, w, h] = extent;
    const zoom = Math.min(cy.width() / w, cy.height() / h);
    cy.viewport({ zoom, pan: { x: cy.width() / 2 - zoom * (x + w / 2), y: cy.height() / 2 - zoom * (y + h / 2) } });
  }

  async function run() {
    if (running) return;
    running = true;
    while (part()) {
      try {
        const now = await topolens.api(`/sessions/${part().session}/presence`, "POST", {});
        if (!part()) break;
        if (part().presenting && !now.mine) play({ session: part().session });
        showBar(now);
        if (part().presenting) await present(part());
        else if (now.view && !now.mine) follow(part(), now.view);
      } catch (error) {
        if (error.status < 500) await stop().catch(() => {});
      }
      await new Promise((resume) => setTimeout(resume, POLL_MS));
    }
    running = false;
  }

  document.addEventListener("click", async ({ target }) => {
    const { present: presented, follow: followed } = target.dataset ?? {};
    if (!presented && !followed) return;
    try {
      if (presented) await topolens.api(`/sessions/${presented}/presentation?take_over=true`, "PUT", ownView());
      play({ session: presented ?? followed, presenting: Boolean(presented), project: location.pathname.split("/", 3).join("/") });
      run();
    } catch (error) {
      topolens.notify(error.message, "danger");
    }
  });

  // Exported boards open from a file, and shared ones have nobody signed in.
  if (location.protocol !== "file:" && !location.pathname.startsWith("/shared/")) run();
})();
