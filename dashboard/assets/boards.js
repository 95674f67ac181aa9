// Moving and resizing a board's tiles, by pointer or arrow keys.
dash_clientside.boards = { open: () => true, toggle: (clicks, hidden) => !hidden };

// On a standalone board, what Dash would ask the server for is in the page.
if (document.getElementById("board-data")) {
  const held = JSON.parse(document.getElementById("board-data").textContent);
  window.fetch = async (url) => {
    const found = held[String(url).split("/").pop()];
    return Response.json(found ?? {}, { status: found ? 200 : 404 });
  };
}

(() => {
  const [COLUMNS, MIN_WIDTH, MIN_HEIGHT, MAX_HEIGHT, KEY_PIXELS] = [12, 3, 80, 2000, 40];
  const clamp = (value, least, most) => Math.round(Math.min(Math.max(value, least), most));
  const widthOf = (tile) => Number(tile.style.getPropertyValue("--width"));

  // One at a time, so that the last change is the one that stays.
  let saving = Promise.resolve();
  const save = (path, body) => {
    saving = saving.then(() => topolens.api(path, "PATCH", body)).catch((error) => topolens.notify(error.message, "danger"));
  };
  const saveOrder = (grid) => save(`/boards/${grid.dataset.board}`, { order: [...grid.children].map((tile) => tile.dataset.tile) });
  const saveSize = (tile) => {
    dispatchEvent(new Event("resize"));
    save(`/tiles/${tile.dataset.tile}`, { width: widthOf(tile), height: Number(tile.dataset.height) });
  };

  function resize(tile, width, height) {
    tile.style.setProperty("--width", clamp(width, MIN_WIDTH, COLUMNS));
    if (height === undefined) return;
    tile.dataset.height = height === null ? 0 : clamp(height, MIN_HEIGHT, MAX_HEIGHT);
    tile.style.height = height === null ? "auto" : `${tile.dataset.height}px`;
  }

  function dragging(move, drop) {
    const end = new AbortController();
    addEventListener("pointermove", move, { signal: end.signal });
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (end.abort(), drop()), { signal: end.signal });
  }

  document.addEventListener("pointerdown", (start) => {
    const tile = start.target.closest?.(".board-tile");
    if (start.button || !start.target.matches?.(".tile-move, .tile-resize")) return;
    start.preventDefault();
    const grid = tile.parentElement;
    if (start.target.matches(".tile-resize")) {
      const [width, height] = [widthOf(tile), tile.offsetHeight];
      const follow = ({ clientX, clientY }) => {
        const down = clientY - start.clientY;
        const keepsHeight = Math.abs(down) < 12 && tile.dataset.height === "0";
        resize(tile, width + ((clientX - start.clientX) * COLUMNS) / grid.clientWidth, keepsHeight ? undefined : height + down);
      };
      return dragging(follow, () => saveSize(tile));
    }
    let over;
    tile.classList.add("lifted");
    const follow = ({ clientX, clientY }) => {
      over?.classList.remove("landing");
      over = document.elementFromPoint(clientX, clientY)?.closest(".board-tile:not(.lifted)");
      over?.classList.add("landing");
    };
    dragging(follow, () => {
      tile.classList.remove("lifted");
      if (!over) return;
      over.classList.remove("landing");
      over[tile.compareDocumentPosition(over) & Node.DOCUMENT_POSITION_FOLLOWING ? "after" : "before"](tile);
      saveOrder(grid);
    });
  });

  document.addEventListener("keydown", (event) => {
    const handle = event.target;
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1], Enter: [0, 0] }[event.key];
    if (!step || !handle.matches?.(".tile-move, .tile-resize")) return;
    event.preventDefault();
    const [tile, [right, down]] = [handle.closest(".board-tile"), step];
    if (handle.matches(".tile-resize")) {
      resize(tile, widthOf(tile) + right, down ? tile.offsetHeight + down * KEY_PIXELS : right ? undefined : null);
      return saveSize(tile);
    }
    if (right + down < 0) tile.previousElementSibling?.before(tile);
    if (right + down > 0) tile.nextElementSibling?.after(tile);
    handle.focus();
    saveOrder(tile.parentElement);
  });
})();
