// The frame's browser side, and what other scripts share.
window.topolens = {
  // Call the HTTP API; rejects with the server's own message.
  async api(path, method = "GET", body = undefined) {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(`/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    if (response.status === 401) location.reload();
    if (!response.ok) {
      const { detail } = await response.json().catch(() => ({}));
      throw Object.assign(new Error(detail ?? response.statusText), { status: response.status });
    }
    return response.status === 204 ? null : response.json();
  },

  notify(children, color = "success") {
    dash_clientside.set_props("toast", { children, color, is_open: true });
  },
};

window.dash_clientside = window.dash_clientside ?? {};
window.dash_clientside.shell = {
  route: () => ({ path: location.pathname, query: location.search }),
  redirect({ path }) {
    if (path) location.assign(path);
    else location.reload();
  },
  prefer(values, ids) {
    const before = document.cookie;
    ids.forEach(({ preference }, at) => {
      const age = values[at] === "auto" ? 0 : 400 * 24 * 3600; // browsers allow no more
      document.cookie = `${preference}=${values[at]}; path=/; max-age=${age}; samesite=lax`;
    });
    const cookies = (text) => text.split("; ").sort().join();
    if (cookies(document.cookie) !== cookies(before)) location.reload();
  },
  title(title) {
    document.title = title ? `${title} · Topolens` : "Topolens";
    return dash_clientside.no_update;
  },
};

// One tooltip for every term, on the body so that scrolling panes cannot clip it.
for (const name of ["mouseover", "focusin", "click"]) {
  document.addEventListener(name, ({ target }) => {
    document.querySelector(".meaning")?.remove();
    const term = target.closest?.("[data-meaning]");
    if (!term || (name === "click" && term.matches("button"))) return;
    const tip = Object.assign(document.createElement("div"), { className: "meaning", role: "tooltip" });
    tip.textContent = term.dataset.meaning;
    document.body.append(tip);
    const box = term.getBoundingClientRect();
    const fitsBelow = box.bottom + tip.offsetHeight + 12 < innerHeight;
    tip.style.left = `${Math.max(8, Math.min(box.left, innerWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${fitsBelow ? box.bottom + 6 : box.top - tip.offsetHeight - 6}px`;
  });
}

// Following the link would change the address, which some pages take for a new view.
document.addEventListener("click", (event) => {
  if (!event.target.matches?.(".skip-link")) return;
  event.preventDefault();
  document.getElementById("content").focus();
});

document.addEventListener("click", async ({ target }) => {
  const { copy, copied } = target.dataset ?? {};
  if (!copy) return;
  if (navigator.clipboard) await navigator.clipboard.writeText(copy);
  else {
    // Over plain HTTP, browsers offer only the old way.
    const box = Object.assign(document.createElement("textarea"), { value: copy });
    target.after(box);
    box.select();
    document.execCommand("copy");
    box.remove();
    target.focus();
  }
  topolens.notify(copied);
});
