"""Use every control of a page, and of all that the controls bring up."""

import re

from tests.dash_page import DashPage, changes_in, components_in, fits, parsed, written

ID = re.compile(r"\b[0-9a-f]{16}\b")
ACTIONS = ("n_clicks", "n_submit", "n_intervals", "submit_n_clicks")


class WalkedPage(DashPage):
    """`set_by_scripts` gives, by a part of its id, each value that the page's scripts put in a Store."""

    def __init__(self, address, set_by_scripts):
        super().__init__(address)
        self.set_by_scripts, self.turn = set_by_scripts, 0

    def absorb(self, response):
        for name, prop, value in changes_in(response):
            self.components.get(name, {})[prop] = value
        self.components |= {written(props["id"]): props for props in components_in(response)}

    def scripted(self, component_id):
        return next((each for key, each in self.set_by_scripts.items() if key in written(component_id)), [])

    def value(self, component_id, name, is_trigger):
        props = self.components[written(component_id)]
        if name in ACTIONS:
            return 1 if is_trigger else props.get(name)
        if name == "data" and (values := self.scripted(component_id)):
            return values[self.turn if is_trigger else 0]
        if name != "value" or props.get(name) not in (None, ""):
            return props.get(name)
        if options := props.get("options"):
            first = next(iter(options))
            return first["value"] if isinstance(first, dict) else first
        return 1 if props.get("type") == "number" else "several words"

    def uses(self, callbacks, done):
        """A request for each kind of control that is not in `done` yet. Absorb responses to find more."""
        sources = [
            (callback, each, parsed(each["id"])) for callback in callbacks for each in callback["inputs"]
        ]
        seen = set()
        while name := next((name for name in self.components if name not in seen), None):
            seen.add(name)
            trigger, kind = self.components[name]["id"], re.sub(r"\d+", "", ID.sub("", name))
            for callback, source, pattern in sources:
                if (
                    fits(pattern, trigger)
                    and (key := (callback["output"], kind, source["property"])) not in done
                ):
                    done.add(key)
                    for turn in range(len(self.scripted(trigger)) or 1):
                        self.turn = turn
                        yield f"{ID.sub('ID', name)}.{key[2]}", self.request(callback, trigger, source)
