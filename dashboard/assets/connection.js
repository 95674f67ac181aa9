// Notice when the server or its database is away, say so, and pick up again when it is back.
(() => {
  const PROBE_MS = 1000;
  const ask = window.fetch.bind(window);
  const failed = (response) => [502, 503, 504].includes(response.status);
  let probing = false;

  async function probe() {
    if (probing) return;
    probing = true;
    const { dataset } = document.documentElement;
    while (await ask("/api/v1/me").then(failed, () => true)) {
      dataset.away = "";
      await new Promise((resume) => setTimeout(resume, PROBE_MS));
    }
    probing = false;
    if (!("away" in dataset)) return;
    delete dataset.away;
    if (!document.querySelector("main")) return location.reload(); // the page itself never arrived
    topolens.mapper?.refresh();
    document.dispatchEvent(new Event("topolens:back"));
  }

  window.fetch = async (...request) => {
    const response = await ask(...request).catch((error) => {
      if (error instanceof TypeError) probe();
      throw error;
    });
    if (failed(response)) probe();
    return response;
  };
})();
