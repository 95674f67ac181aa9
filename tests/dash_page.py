"""What Dash's browser side holds of a page, and the requests that it makes of that."""

import json

CALLBACK = "/_dash-update-component"


def written(component_id):
    if isinstance(component_id, str):
        return component_id
    return json.dumps(component_id, sort_keys=True, separators=(",", ":"))


def parsed(text):
    return json.loads(text) if text.startswith("{") else text


def components_in(value):
    """The props of each component that has an id."""
    if isinstance(value, dict):
        if "namespace" in value and "id" in value.get("props", {}):
            yield value["props"]
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        if isinstance(each, dict | list):
            yield from components_in(each)


def changes_in(response):
    """Each changed prop of a callback's response, as (written id, name, value)."""
    for part in ("response", "sideUpdate"):
        for name, props in response.get(part, {}).items():
            for prop, value in props.items():
                yield written(parsed(name)), prop, value


def fits(pattern, component_id, like=None):
    if isinstance(pattern, str) or isinstance(component_id, str):
        return pattern == component_id
    wanted = {key: like if like and value == ["MATCH"] else value for key, value in pattern.items()}
    return component_id.keys() == wanted.keys() and all(
        isinstance(value, list) or component_id[key] == value for key, value in wanted.items()
    )


class DashPage:
    def __init__(self, address):
        path, _mark, query = address.partition("?")
        route = {"id": "route", "data": {"path": path, "query": query}}
        self.components = {"shell": {"id": "shell"}, "route": route}

    def matching(self, pattern, like=None):
        if isinstance(pattern, str):
            return [pattern] if pattern in self.components else []
        return [props["id"] for props in self.components.values() if fits(pattern, props["id"], like)]

    def value(self, component_id, name, is_trigger):
        return self.components[written(component_id)].get(name)

    def request(self, callback, trigger, source):
        """The body that calls `callback` when its input `source` changes in the component `trigger`."""
        action, own = source["property"], parsed(source["id"])
        like = None
        if isinstance(own, dict):
            like = next((trigger[key] for key in own if own[key] == ["MATCH"]), None)

        def filled(dependency, with_value=True):
            pattern, name = parsed(dependency["id"]), dependency["property"]
            found = [{"id": each, "property": name} for each in self.matching(pattern, like)]
            for each in found if with_value else []:
                each["value"] = self.value(each["id"], name, (each["id"], name) == (trigger, action))
            if '["ALL"]' in dependency["id"]:
                return found
            return found[0] if found else {"id": pattern, "property": name}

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
