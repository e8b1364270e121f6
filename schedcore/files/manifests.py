"""Kubernetes objects out of documents."""

from collections.abc import Iterable

from schedcore.files.documents import Located
from schedcore.model.objects import dig


def objects_in(documents: Iterable[Located]) -> list[Located]:
    """The objects of the documents, with each `kind: List` unpacked. Raises InputError."""
    objects = []
    for document in documents:
        if not isinstance(document.value, dict):
            raise document.error("expected a Kubernetes object, with apiVersion, kind and metadata")
        for field in ("apiVersion", "kind"):
            if not isinstance(document.value.get(field), str):
                raise document.nearest(field).error(f"the object has no {field}")
        if document.value["kind"].endswith("List") and isinstance(document.value.get("items"), list):
            objects += objects_in(document["items"])
        elif any(dig(document.value, "metadata", field) for field in ("name", "generateName")):
            objects.append(document)
        else:
            raise document.nearest("metadata").error(f"the {document.value['kind']} has no metadata.name")
    return objects
