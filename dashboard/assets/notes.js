document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.target.closest?.(".note-form")?.querySelector(".btn-primary").click();
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches?.(`[id*='"do":"edit"'], [id*='"do":"reply"']`)) return;
  target.closest(".note-thread")?.querySelector(".note-form textarea").focus();
});
