// The annotation queue: keys, drafts and submitting. Requests go one after another, so a draft never overtakes its answer.
(() => {
  const DRAFT_MS = 250;
  const RETRY_MS = 1000;
  const PRESENCE_MS = 5000;
  let shown = null;
  let form = null; // null between two targets
  let turn = Promise.resolve();
  let draftTimer = null;
  let heartbeat = null;

  const inTurn = (work) => (turn = turn.then(work).catch((error) => topolens.notify(error.message, "danger")));
  const questions = () => [...form.querySelectorAll(".question")];
  const typedIn = (question) => question.querySelector(".typed > :last-child");
  const isCorrecting = (question) => question.matches(".explanation") && question.querySelectorAll("[type=radio]")[1]?.checked;

  function valueOf(question) {
    const chosen = question.querySelector("[type=radio]:checked");
    if (chosen && !isCorrecting(question)) return chosen.value;
    return question.matches(".explanation") && !chosen ? "" : (typedIn(question)?.value ?? "");
  }

  function focusOn(question) {
    const text = question && !question.querySelector("[type=radio]") && typedIn(question);
    (text || question)?.focus();
  }

  function takeDraft() {
    const waiting = draftTimer !== null;
    clearTimeout(draftTimer);
    draftTimer = null;
    return waiting && form ? [`/items/${shown.item}/draft`, "PUT", { values: questions().map(valueOf) }] : null;
  }

  // Until the server has a draft, the tab holds it, and tries again.
  function saveDraft() {
    const [request, typedInto, key] = [takeDraft(), form, shown.unsent];
    if (!request) return;
    inTurn(async () => {
      try {
        await topolens.api(...request);
        if (sessionStorage.getItem(key) === JSON.stringify(request[2])) sessionStorage.removeItem(key);
      } catch (error) {
        if (error.status < 500) throw error;
        setTimeout(() => form === typedInto && changed(), RETRY_MS);
      }
    });
  }

  function changed() {
    sessionStorage.setItem(shown.unsent, JSON.stringify({ values: questions().map(valueOf) }));
    clearTimeout(draftTimer);
    draftTimer = setTimeout(saveDraft, DRAFT_MS);
  }

  // The page was reloaded before the server had the draft.
  async function resend({ item, unsent }) {
    const held = JSON.parse(sessionStorage.getItem(unsent));
    if (!held || !(await topolens.api(`/items/${item}/draft`, "PUT", held).then(() => true, () => false))) return false;
    sessionStorage.removeItem(unsent);
    dash_clientside.set_props("queue-wanted", { data: { item, at: Date.now() } });
    return true;
  }

  function act(name) {
    if (!form || (name === "back" && !shown.back)) return;
    saveDraft();
    const [left, { item, back, unsent }, values] = [form, shown, questions().map(valueOf)];
    form = null;
    inTurn(async () => {
      try {
        if (name === "submit") await topolens.api(`/items/${item}/answer`, "PUT", { values });
        if (name === "skip") await topolens.api(`/items/${item}/skip`, "POST");
      } catch (error) {
        form = left;
        throw error;
      }
      left.inert = true;
      if (name === "submit") sessionStorage.removeItem(unsent);
      dash_clientside.set_props("toast", { is_open: false });
      dash_clientside.set_props("queue-wanted", { data: { item: name === "back" ? back : null, at: Date.now() } });
    });
  }

  document.addEventListener("input", ({ target }) => form?.contains(target) && changed());
  addEventListener("pagehide", () => {
    const [path, method, body] = takeDraft() ?? [];
    const headers = { "Content-Type": "application/json" };
    if (path) fetch(`/api/v1${path}`, { method, headers, body: JSON.stringify(body), keepalive: true });
  });
  document.addEventListener("click", ({ target }) => {
    const button = target.closest?.("[data-queue]");
    if (button) act(button.dataset.queue);
    // The list of answers can be long, and the desk is above it.
    if (target.matches?.(`[id*='"desk":"open"']`)) document.getElementById("session-results").scrollIntoView();
  });

  document.addEventListener("keydown", (event) => {
    if (!form || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const { key, target } = event;
    const all = questions();
    const at = Math.max(0, all.indexOf(target.closest(".question")));
    const radios = all[at].querySelectorAll("[type=radio]");
    if (key === "Enter") {
      if (event.shiftKey || target.closest("a, button")) return;
      const open = all.slice(at + 1).find((each) => !valueOf(each) && !each.matches(".text"));
      if (open) focusOn(open);
      else if (!event.repeat) act("submit");
    } else if (target.matches("textarea, input:not([type=radio])")) {
      if (key !== "Escape") return;
      all[at].focus();
    } else if (/^[1-9]$/.test(key) && radios[key - 1]) {
      radios[key - 1].click();
      if (all[at].matches(".explanation") && key === "2") {
        all[at].classList.add("correcting");
        typedIn(all[at]).focus();
      } else {
        all[at].classList.remove("correcting");
        // Free text is optional, so it must not swallow the next key.
        if (all[at + 1]?.matches(".text")) all[at].focus();
        else focusOn(all[at + 1] ?? all[at]);
      }
    } else if (key === "ArrowDown" || key === "ArrowUp") {
      focusOn(all[at + (key === "ArrowDown" ? 1 : -1)]);
    } else if (["s", "b"].includes(key.toLowerCase()) && !event.repeat) {
      act(key.toLowerCase() === "s" ? "skip" : "back");
    } else return;
    event.preventDefault();
  });

  // The server went away between an answer and the next target.
  document.addEventListener("topolens:back", () => {
    if (shown && !form) dash_clientside.set_props("queue-wanted", { data: { item: null, at: Date.now() } });
  });

  dash_clientside.sessions = {
    async shown(data) {
      history.replaceState(null, "", data.item ? `?item=${data.item}` : location.pathname);
      shown = data;
      const attend = () => topolens.api(`/sessions/${shown.session}/presence`, "POST", { item_id: shown.item }).catch(() => {});
      heartbeat ??= setInterval(attend, PRESENCE_MS);
      if (!data.item || (await resend(data))) return dash_clientside.no_update;
      while (!document.getElementById(`form-${data.key}`)) await new Promise(requestAnimationFrame);
      form = document.getElementById(`form-${data.key}`);
      focusOn(questions()[0]);
      return dash_clientside.no_update;
    },
  };
})();
