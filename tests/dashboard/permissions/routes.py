"""A request for each route in the OpenAPI schema, filled with a project's own ids."""

import re


def resolved(schema, definitions):
    return definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def example(schema, name, known, definitions):
    """A valid value. Any field or parameter whose name is in `known` gets that value."""
    if name in known:
        return known[name]
    schema = resolved(schema, definitions)
    if options := schema.get("anyOf"):
        return example(options[0], name, known, definitions)
    if "enum" in schema or "const" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    if schema.get("type") == "object":
        wanted = {*schema.get("required", []), *(known.keys() & schema.get("properties", {}).keys())}
        return {each: example(schema["properties"][each], each, known, definitions) for each in wanted}
    if schema.get("type") == "array":
        return [example(schema["items"], "", known, definitions)] * max(1, schema.get("minItems", 1))
    return {"integer": int(schema.get("minimum", 1)), "number": 1, "boolean": True}.get(
        schema.get("type"), "words"
    )


def requests(openapi, known, special):
    """`special` replaces known values on the paths that match a pattern."""
    definitions = openapi["components"]["schemas"]
    for template, methods in openapi["paths"].items():
        for method, operation in methods.items():
            here = known | {
                name: v for p, each in special.items() if re.search(p, template) for name, v in each.items()
            }
            given = {"path": {}, "query": {}}
            for each in operation.get("parameters", []):
                if each.get("required") or each["name"] in here:
                    given[each["in"]][each["name"]] = example(each["schema"], each["name"], here, definitions)
            request = {"method": method, "url": template.format(**given["path"]), "params": given["query"]}
            for media, content in operation.get("requestBody", {}).get("content", {}).items():
                if media == "application/json":
                    request["json"] = example(content["schema"], "", here, definitions)
                elif media == "multipart/form-data":
                    fields = resolved(content["schema"], definitions)
                    uploads = [
                        n
                        for n, each in fields["properties"].items()
                        if re.search("octet-stream|binary", str(each))
                    ]
                    request["files"] = dict.fromkeys(uploads, ("words.txt", "A few words."))
                    request["data"] = {
                        name: here.get(name, "words")
                        for name in fields.get("required", [])
                        if name not in uploads
                    }
                else:
                    request["content"] = "words"
            yield f"{method.upper()} {template}", request
