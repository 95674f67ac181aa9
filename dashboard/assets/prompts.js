// Claims that light up their data, and the map that turns. Neither needs the server.
(() => {
  function light(claim) {
    const panel = claim.closest(".view-panel");
    if (!panel) return;
    for (const old of panel.querySelectorAll(".lit, .picked")) old.classList.remove("lit", "picked");
    claim.classList.add("picked");
    panel.querySelector(".claim-evidence").textContent = claim.dataset.evidence;
    for (const { series, keys } of JSON.parse(claim.dataset.places)) {
      for (const element of panel.querySelectorAll("[data-item], [data-key]")) {
        const { item, key } = element.dataset;
        if (!keys.some((each) => each === key || `${series}:${each}` === item)) continue;
        element.classList.add("lit");
        element.closest("details")?.setAttribute("open", "");
      }
      claim.dispatchEvent(new CustomEvent("topolens:claim", { bubbles: true, detail: { series, keys } }));
    }
  }

  function turn(map, right, down) {
    for (const [name, change] of [["--yaw", right], ["--pitch", down]]) {
      const angle = parseFloat(getComputedStyle(map).getPropertyValue(name));
      map.style.setProperty(name, `${angle + change / 150}rad`);
    }
  }

  const ARROWS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };

  document.addEventListener("click", ({ target }) => {
    const claim = target.closest?.("[data-places]");
    if (claim) light(claim);
  });
  document.addEventListener("pointermove", ({ target, buttons, movementX, movementY }) => {
    const map = buttons && target.closest?.(".task-map");
    if (map) turn(map, movementX, movementY);
  });
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (target.matches?.("[data-places]") && ["Enter", " "].includes(key)) light(target);
    else if (target.matches?.(".task-map") && key in ARROWS) turn(target, ...ARROWS[key]);
    else if (target.id === "prompt-text" && key === "Enter" && (event.ctrlKey || event.metaKey)) {
      target.closest(".prompt-row").querySelector("button").click();
    } else return;
    event.preventDefault();
  });
})();
