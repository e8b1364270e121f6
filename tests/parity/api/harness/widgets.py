"""A custom resource for the cases to shape."""

from tests.support.objects import manifest

STATUS = {"type": "object", "properties": {"size": {"type": "integer"}, "selector": {"type": "string"}}}


def record(**properties):
    return {"type": "object", "properties": properties}


def version(spec, name="v1", **fields):
    schema = {"openAPIV3Schema": record(spec=spec, status=STATUS)}
    return {"name": name, "served": True, "storage": name == "v1", "schema": schema, **fields}


def definition(*versions, plural="widgets", **names):
    names = {"kind": "Widget", "plural": plural, **names}
    spec = {"group": "example.com", "scope": "Namespaced", "names": names, "versions": list(versions)}
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.example.com", spec=spec)


def define(api, *versions):
    api.create(definition(*versions))
    return api.established(definition(*versions))


def widget(spec=None, name="w", version="v1", **metadata):
    return manifest(f"example.com/{version}", "Widget", name, metadata, spec={} if spec is None else spec)
