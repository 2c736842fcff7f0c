"""Checks recorded answers of the API against its OpenAPI document, and its metrics with Prometheus's own parser."""

import json
import re
import sys
from pathlib import Path

from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from prometheus_client.openmetrics.parser import text_string_to_metric_families

document, exchanges = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
validate(document)


def close(node):
    """Forbids the fields that a schema does not list, so that an undocumented one fails."""
    if isinstance(node, dict) and "properties" in node:
        node["additionalProperties"] = False
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else []:
        close(child)


def check(value, schema):
    Draft202012Validator({**schema, "components": document["components"]}).validate(value)


close(document)
for exchange in exchanges:
    if "event" in exchange:
        check(exchange["event"], {"$ref": "#/components/schemas/Event"})
        continue
    response = document["components"]["responses"]["Problem"]
    for template, operations in document["paths"].items():
        if re.fullmatch(re.sub("{.*?}", "[^/]+", template), exchange["path"].split("?")[0]):
            responses = operations.get(exchange["method"].lower(), {}).get("responses", {})
            response = responses.get(str(exchange["status"]), response)
    kind = exchange["type"].split(";")[0]
    assert kind in response.get("content", [""]), exchange
    if kind.endswith("json"):
        check(json.loads(exchange["body"]), response["content"][kind]["schema"])
    elif "openmetrics" in kind:
        assert list(text_string_to_metric_families(exchange["body"]))
