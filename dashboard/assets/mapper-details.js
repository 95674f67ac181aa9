// The selection's counts and sentences, which the server sends as trees of Dash's HTML components.
topolens.MapperDetails = class {
  static PAUSE_MS = 200;

  constructor(page) {
    Object.assign(this, { page, number: 0, asked: 0, query: null });
    const again = (number) => page.guarded(() => this.load(number));
    page.root.addEventListener("input", ({ target: { id } }) => {
      if (id !== "lines-search" && id !== "lines-order") return;
      clearTimeout(this.typing);
      this.typing = setTimeout(() => again(0), id === "lines-search" ? topolens.MapperDetails.PAUSE_MS : 0);
    });
    page.root.addEventListener("click", ({ target: { id } }) => {
      const step = { "lines-previous": -1, "lines-next": 1 }[id];
      if (step) again(Math.max(0, this.number + step));
    });
  }

  static nodes(tree) {
    if (Array.isArray(tree)) return tree.flatMap((each) => this.nodes(each));
    if (!tree?.type) return tree || tree === 0 ? [String(tree)] : [];
    const { children, className, style = {}, ...attributes } = tree.props;
    const element = Object.assign(document.createElement(tree.type), className && { className });
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
    element.append(...this.nodes(children));
    return [element];
  }

  // Resolves once the details are painted, so that the slower panels cannot hold them up.
  async show() {
    const query = this.page.view.select ? this.page.query() : null;
    if (query === this.query) return;
    if (query) await this.load(0);
    else document.getElementById("mapper-title").replaceChildren();
    this.query = query;
    if (query && !document.hidden) await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  }

  async load(page) {
    const [find, order] = ["lines-search", "lines-order"].map((id) => document.getElementById(id).value);
    const mine = ++this.asked;
    const answer = await topolens.api(`/mapper/details?${this.page.query()}&${new URLSearchParams({ find, order, page })}`);
    if (mine !== this.asked) return;
    this.number = answer.page;
    const focused = document.activeElement?.closest("#mapper-counts button");
    const place = focused && [...focused.parentElement.children].indexOf(focused);
    for (const [id, tree] of Object.entries(answer.regions)) document.getElementById(id).replaceChildren(...topolens.MapperDetails.nodes(tree));
    if (focused) document.querySelectorAll("#mapper-counts button")[place]?.focus();
  }
};
