"""Drive the mapper page as a person does. Cytoscape draws on a canvas, so only it knows where a node is."""

import re

from playwright.sync_api import expect

from tests.services import until

PLACE = """([side, id]) => {
  const cy = topolens.mapper[side].cy, box = cy.container().getBoundingClientRect(), element = cy.$id(id);
  const {x, y} = element.isNode() ? element.renderedPosition() : element.renderedMidpoint();
  return [box.x + x, box.y + y];
}"""


class MapperPage:
    def __init__(self, page, address=None):
        self.page = page
        if address:
            page.goto(address)
        self.side = page.locator(".mapper-side")
        self.title = page.locator("#mapper-title")
        self.caption = page.locator(".pane-caption").first
        expect(self.caption).to_contain_text("nodes")

    @property
    def view(self):
        # `page.url` changes only during a call to the browser, so a loop that waits on it never ends.
        return self.page.evaluate("Object.fromEntries(new URLSearchParams(location.search))")

    def cy(self, expression, side="graph"):
        return self.page.evaluate(f"topolens.mapper.{side}.cy.{expression}")

    def eventually(self, expression, expected, side="graph"):
        until(lambda: self.cy(expression, side) == expected, 30, f"{expression} to be {expected}")

    def marked(self, css="first", side="graph"):
        return sorted(self.cy(f"nodes('.{css}').map(node => Number(node.id().slice(1)))", side))

    def place(self, element_id, side="graph"):
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return self.page.evaluate(PLACE, [side, element_id])

    def click(self, element_id, side="graph"):
        self.page.mouse.click(*self.place(element_id, side))

    def press(self, name):
        self.page.get_by_role("button", name=re.compile(f"^{name}$")).first.click()

    def control(self, name):
        return self.page.locator(f'[id=\'{{"view":"{name}"}}\']')

    def type(self, name, text):
        self.control(name).fill(text)
        self.control(name).press("Enter")

    def drag(self, *corners):
        self.page.mouse.move(*corners[0])
        self.page.mouse.down()
        for corner in corners[1:]:
            self.page.mouse.move(*corner, steps=4)
        self.page.mouse.up()
