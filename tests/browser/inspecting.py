"""What is wrong with the page in a tab."""

from axe_playwright_python.sync_playwright import Axe

from topolens.i18n import reworded, speaking

# Dash marks each component whose callback is under way.
_SETTLE = """async () => {
  const busy = () => document.querySelector(
    "[data-dash-is-loading=true], .run-progress, .dash-graph--pending, .dash-graph:not(:has(.main-svg))",
  );
  const deadline = Date.now() + 120000;
  for (let calm = 0; calm < 4; calm = busy() ? 0 : calm + 1) {
    if (Date.now() > deadline) throw new Error(`Still busy: ${busy().outerHTML}`);
    await new Promise((done) => setTimeout(done, 40));
  }
}"""

# Every rule in the present theme, and contrast in the other, which differs only in colour.
_AXE = """async () => {
  const { dataset } = document.documentElement, found = [];
  for (const only of [{}, { runOnly: ["color-contrast", "link-in-text-block"] }]) {
    const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, ...only });
    for (const { id, impact, nodes } of violations) {
      const where = `${nodes.length}× as in ${nodes[0].html.slice(0, 150)}: ${nodes[0].failureSummary}`;
      if (["serious", "critical"].includes(impact)) found.push(`${dataset.bsTheme}: ${id}, ${where}`);
    }
    dataset.bsTheme = dataset.bsTheme === "dark" ? "light" : "dark";
  }
  return found;
}"""

_UNREACHABLE = """() => {
  const reachable = (each) => each.tabIndex >= 0 || each.disabled || each.control;
  const pointed = (each) => each && getComputedStyle(each).cursor === "pointer";
  return [...document.querySelectorAll("main *")]
    .filter((each) => each.checkVisibility() && pointed(each) && !pointed(each.parentElement))
    .filter((each) => !reachable(each) && ![...each.querySelectorAll("*")].some(reachable))
    .map((each) => each.outerHTML.slice(0, 150));
}"""

_TEXTS = """() => [...document.querySelectorAll("body *:not(script, style, code)")].flatMap((each) => [
  ...[...each.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data.trim()),
  ...["title", "placeholder", "aria-label", "data-meaning"].map((name) => each.getAttribute(name)),
])"""

_TOO_WIDE = """() => [...document.querySelectorAll("html, main, nav, .btn, .mapper-toolbar, aside")]
  .filter((each) => each.scrollWidth > each.clientWidth + 1 && each.clientWidth > 1)
  .filter((each) => getComputedStyle(each).textOverflow !== "ellipsis")
  .map((each) => each.outerHTML.slice(0, 100))"""


def visit(page, address):
    page.goto(address)
    settle(page)


def settle(page):
    page.locator("main").wait_for()
    page.evaluate(_SETTLE)


def findings(page):
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    settle(page)
    checks = (_axe, _keyboard, _english, _overflow)
    return [finding for check in checks for finding in check(page)]


def _axe(page):
    if page.evaluate("!window.axe"):
        page.evaluate(Axe().axe_script)
    return page.evaluate(_AXE)


def _keyboard(page):
    return [f"only a mouse can use {each}" for each in page.evaluate(_UNREACHABLE)]


def _english(page):
    """Text that the catalogue could have translated. A single word may well be the user's own."""
    phrases = {text for text in page.evaluate(_TEXTS) if text and " " in text}
    with speaking("de"):
        return [f"not in German: {text}" for text in sorted(phrases) if reworded(text) != text]


def _overflow(page):
    return [f"too wide: {each}" for each in page.evaluate(_TOO_WIDE)]
