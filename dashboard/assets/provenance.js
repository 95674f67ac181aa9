// The lineage graph's look, and the exploration trail.
dash_clientside.lineage = {
  choose: (node) => node?.id ?? dash_clientside.no_update,

  // The first fit knew nothing of the nodes' sizes.
  async fit() {
    const cy = await topolens.cytoscape("lineage-graph");
    while (!(cy.nodes(".run").width() > 100)) await new Promise(requestAnimationFrame);
    new ResizeObserver(() => cy.resize().fit(undefined, 12)).observe(cy.container());
    return dash_clientside.no_update;
  },

  styles(chosen) {
    const colour = topolens.themed;
    const filled = (tone) => ({ "background-color": colour(`--${tone}-wash`), "border-color": colour(`--${tone}`) });
    const line = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name) });
    return Object.entries({
      node: {
        label: "data(label)",
        shape: "round-rectangle",
        width: 200,
        height: 50,
        color: colour("--ink"),
        "font-size": 12,
        "font-family": "Inter, system-ui, sans-serif",
        "text-wrap": "wrap",
        "text-max-width": 190,
        "text-valign": "center",
        "border-width": 1,
        ...filled("accent"),
      },
      ".model, .prompts": { width: 160, ...filled("warn") },
      ".version, .review": filled("good"),
      ".person": { width: 130, height: 32, "text-max-width": 120, "background-color": colour("--wash"), "border-color": colour("--muted") },
      edge: { width: 1.5, "curve-style": "straight", "target-arrow-shape": "triangle", ...line("--muted") },
      ".made.far": { "curve-style": "unbundled-bezier", "control-point-distances": 230 },
      ".by": { width: 1, "line-style": "dashed", "target-arrow-shape": "none", opacity: 0.5 },
      [`node[id = ${JSON.stringify(chosen)}]`]: { "border-width": 3 },
    }).map(([selector, style]) => ({ selector, style }));
  },
};

// A view joins the trail once a person has stayed on it. Lists, settings and boards, which may be private, do not.
(() => {
  const RESULT = /^\/projects\/([0-9a-f]{16})\/(?!boards|review\/activity)(\w+.*[0-9a-f]{16})/;
  let seen, sent;
  setInterval(() => {
    const url = location.pathname + location.search;
    const [project, stayed] = [RESULT.exec(url)?.[1], url === seen];
    seen = url;
    if (!project || !stayed || url === sent || url.length > 2000 || !document.querySelector(".shell-bar .project-name")) return;
    sent = url;
    const label = (document.querySelector("main h1")?.textContent ?? document.title.split(" · ")[0]).slice(0, 200);
    const headers = { "Content-Type": "application/json" };
    fetch(`/api/v1/projects/${project}/activity/views`, { method: "POST", headers, body: JSON.stringify({ url, label }) }).catch(() => {});
  }, 3000);
})();
