// Send a project bundle straight to the API.
document.addEventListener("click", ({ target: button }) => {
  if (button.id !== "bundle-choose") return;
  const say = (children, disabled) => {
    dash_clientside.set_props("bundle-status", { children });
    dash_clientside.set_props("bundle-choose", { disabled });
  };
  const chooser = Object.assign(document.createElement("input"), { type: "file" });
  chooser.onchange = async () => {
    const [body] = chooser.files;
    const allowed = Boolean(document.getElementById("bundle-allow")?.checked);
    say(button.dataset.busy.replace("{name}", () => body.name), true);
    try {
      const response = await fetch(`/api/v1/bundles?allow_models=${allowed}`, { method: "POST", body });
      const { id, detail } = await response.json();
      if (response.ok) location.assign(`/projects/${id}`);
      else say(detail, false);
    } catch {
      say(button.dataset.failed, false);
    }
  };
  chooser.click();
});
