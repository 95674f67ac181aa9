// Uploads go to the server as a stream, past Dash, which would hold the whole file in a JSON message.
(() => {
  const sending = new Map();

  function send(zone, file) {
    const { slot, url, limit, tooLarge, failed } = zone.dataset;
    const show = (name, props) => dash_clientside.set_props(`upload-${slot}-${name}`, props);
    const store = (data) => dash_clientside.set_props(`upload-${slot}`, { data });
    const stop = (message) => {
      show("bar", { value: 0, style: { visibility: "hidden" } });
      show("name", { children: message });
    };
    sending.get(slot)?.abort();
    store(null);
    if (file.size > Number(limit)) return stop(tooLarge);

    const request = new XMLHttpRequest();
    const form = new FormData();
    form.append("file", file);
    sending.set(slot, request);
    const label = zone.querySelector("textarea") ? "" : file.name;
    show("name", { children: label });
    show("bar", { value: 0, style: {} });
    request.upload.onprogress = ({ loaded, total }) => show("bar", { value: (100 * loaded) / total });
    request.onerror = () => stop(failed);
    request.onload = () => {
      if (request.status !== 200) return stop(request.response?.detail ?? failed);
      stop(label);
      store(request.response);
    };
    request.responseType = "json";
    request.open("POST", url);
    request.send(form);
  }

  const zoneOf = (event) => event.target.closest?.(".upload-zone");

  document.addEventListener("click", (event) => {
    const zone = zoneOf(event);
    if (!zone || !event.target.closest("button")) return;
    const text = zone.querySelector("textarea");
    if (text) return send(zone, new File([text.value], zone.dataset.pastedName));
    const chooser = Object.assign(document.createElement("input"), { type: "file" });
    chooser.onchange = () => chooser.files.length && send(zone, chooser.files[0]);
    chooser.click();
  });

  // Once the text changes, its preview no longer shows what would be imported.
  document.addEventListener("input", (event) => {
    const slot = zoneOf(event)?.dataset.slot;
    if (!sending.has(slot)) return;
    sending.get(slot).abort();
    sending.delete(slot);
    dash_clientside.set_props(`upload-${slot}`, { data: null });
  });

  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      const zone = zoneOf(event);
      if (!zone || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("dragging", name === "dragover");
      if (name !== "drop") return;
      if (event.dataTransfer.files.length > 1) topolens.notify(zone.dataset.several, "danger");
      else send(zone, event.dataTransfer.files[0]);
    });
  }
})();
