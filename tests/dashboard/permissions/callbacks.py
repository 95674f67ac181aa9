"""Enough of Dash's browser side to use every control of a page, and of all that the controls bring up."""

import json
import re

ID = re.compile(r"\b[0-9a-f]{16}\b")
ACTIONS = ("n_clicks", "n_submit", "n_intervals", "submit_n_clicks")


def written(component_id):
    return (
        component_id
        if isinstance(component_id, str)
        else json.dumps(component_id, sort_keys=True, separators=(",", ":"))
    )


def parsed(text):
    return json.loads(text) if text.startswith("{") else text


class Page:
    def __init__(self, set_by_scripts):
        self.components, self.set_by_scripts = {}, set_by_scripts

    def absorb(self, value):
        """Take in the components and changed props of a response."""
        if isinstance(value, dict):
            if "namespace" in value and "id" in value.get("props", {}):
                self.components[written(value["props"]["id"])] = value["props"]
            for part in ("response", "sideUpdate"):
                for name, props in value.get(part, {}).items():
                    self.components.get(written(parsed(name)), {}).update(props)
            value = list(value.values())
        for each in value if isinstance(value, list) else []:
            self.absorb(each)

    def matching(self, pattern, like=None):
        if isinstance(pattern, str):
            return [pattern] if pattern in self.components else []
        ids = [props["id"] for props in self.components.values()]
        wanted = {key: like if like and value == ["MATCH"] else value for key, value in pattern.items()}
        return [
            each
            for each in ids
            if isinstance(each, dict)
            and each.keys() == wanted.keys()
            and all(isinstance(value, list) or each[key] == value for key, value in wanted.items())
        ]

    def value(self, component_id, name):
        props = self.components.get(written(component_id), {})
        if props.get(name) not in (None, ""):
            return props[name]
        if name != "value":
            return next(
                (self.set_by_scripts[key] for key in self.set_by_scripts if key in written(component_id)),
                None,
            )
        if options := props.get("options"):
            first = next(iter(options))
            return first["value"] if isinstance(first, dict) else first
        return 1 if props.get("type") == "number" else "several words"

    def request(self, callback, trigger, source):
        action, own = source["property"], parsed(source["id"])
        like = (
            next((trigger[key] for key in own if own[key] == ["MATCH"]), None)
            if isinstance(own, dict)
            else None
        )

        def filled(dependency, with_value=True):
            pattern, name = parsed(dependency["id"]), dependency["property"]
            found = [{"id": each, "property": name} for each in self.matching(pattern, like)]
            for each in found if with_value else []:
                pressed = (each["id"], name) == (trigger, action) and name in ACTIONS
                each["value"] = 1 if pressed else None if name in ACTIONS else self.value(each["id"], name)
            return (
                found if '["ALL"]' in dependency["id"] else (found or [{"id": pattern, "property": name}])[0]
            )

        names = [] if callback.get("no_output") else callback["output"].strip(".").split("...")
        outputs = [
            filled(dict(zip(("id", "property"), name.rsplit(".", 1), strict=True)), False) for name in names
        ]
        return {
            "output": callback["output"],
            "outputs": outputs if callback["output"].startswith("..") or not outputs else outputs[0],
            "inputs": [filled(each) for each in callback["inputs"]],
            "state": [filled(each) for each in callback["state"]],
            "changedPropIds": [f"{written(trigger)}.{action}"],
        }

    def uses(self, callbacks, done):
        """A request for each kind of control that is not in `done` yet. Absorb each response, to find more."""
        while found := [
            (key, callback, trigger, each)
            for callback in callbacks
            for each in callback["inputs"]
            for trigger in self.matching(parsed(each["id"]))
            if (
                key := (
                    callback["output"],
                    re.sub(r"\d+", "", ID.sub("", written(trigger))),
                    each["property"],
                )
            )
            not in done
        ]:
            key, callback, trigger, source = found[0]
            done.add(key)
            yield (
                f"{ID.sub('ID', written(trigger))}.{source['property']}",
                self.request(callback, trigger, source),
            )
