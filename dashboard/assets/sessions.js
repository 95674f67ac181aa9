// The annotation queue: keys, drafts and submitting. Requests go one after another, so a draft never overtakes its answer.
(() => {
  const DRAFT_MS = 250;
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

  function saveDraft() {
    const request = takeDraft();
    if (request) inTurn(() => topolens.api(...request));
  }

  function act(name) {
    if (!form || (name === "back" && !shown.back)) return;
    saveDraft();
    const [left, { item, back }, values] = [form, shown, questions().map(valueOf)];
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
      dash_clientside.set_props("toast", { is_open: false });
      dash_clientside.set_props("queue-wanted", { data: { item: name === "back" ? back : null, at: Date.now() } });
    });
  }

  document.addEventListener("input", ({ target }) => {
    if (!form?.contains(target)) return;
    clearTimeout(draftTimer);
    draftTimer = setTimeout(saveDraft, DRAFT_MS);
  });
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

  dash_clientside.sessions = {
    async shown(data) {
      history.replaceState(null, "", data.item ? `?item=${data.item}` : location.pathname);
      shown = data;
      const attend = () => topolens.api(`/sessions/${shown.session}/presence`, "POST", { item_id: shown.item }).catch(() => {});
      heartbeat ??= setInterval(attend, PRESENCE_MS);
      if (!data.item) return dash_clientside.no_update;
      while (!document.getElementById(`form-${data.key}`)) await new Promise(requestAnimationFrame);
      form = document.getElementById(`form-${data.key}`);
      focusOn(questions()[0]);
      return dash_clientside.no_update;
    },
  };
})();
