import json


def test_each_callback_matches_on_one_set_of_keys(client):
    """Dash checks this only in debug mode. Otherwise a key that differs matches every component."""
    for callback in client.get("/_dash-dependencies").json():
        ids = [each["id"] for each in callback["inputs"] + callback["state"]]
        ids += [output.rpartition(".")[0] for output in callback["output"].strip(".").split("...")]
        patterns = [json.loads(id) for id in ids if '["MATCH"]' in id]
        keys = {frozenset(key for key, value in each.items() if value == ["MATCH"]) for each in patterns}
        assert len(keys) <= 1, callback["output"]
