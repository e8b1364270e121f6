"""Kubernetes objects out of documents."""

from collections.abc import Iterable, Iterator

from schedcore.files.documents import Located
from schedcore.model.objects import Obj, dig


def objects_in(documents: Iterable[Located]) -> list[Located]:
    """The objects of the documents, with each list unpacked. Raises InputError."""
    objects = []
    for document in documents:
        value = document.value
        if not isinstance(value, dict):
            hint = "; put several in the items of a `kind: List`" if isinstance(value, list) else ""
            raise document.error(f"expected a Kubernetes object, with apiVersion, kind and metadata{hint}")
        if _is_list(value):
            objects += objects_in(_items(document))
            continue
        for field in ("apiVersion", "kind"):
            if not (value.get(field) and isinstance(value[field], str)):
                raise document.nearest(field).error(f"the object has no {field}")
        if not isinstance(value.get("metadata") or {}, dict):
            raise document["metadata"].error(f"the metadata of the {value['kind']} must be a mapping")
        if not (dig(value, "metadata", "name") or dig(value, "metadata", "generateName")):
            if value["apiVersion"].startswith("kustomize.config.k8s.io/"):
                raise document.error("this is input for kustomize; give the output of `kubectl kustomize` instead")
            lacking = "items" if value["kind"] == "List" else "metadata.name"
            raise document.nearest("metadata").error(f"the {value['kind']} has no {lacking}")
        objects.append(document)
    return objects


def _is_list(value: Obj) -> bool:
    """A custom kind may end in `List` and have items too, but only an object has a UID."""
    return str(value.get("kind")).endswith("List") and "items" in value and not dig(value, "metadata", "uid")


def _items(listing: Located) -> Iterator[Located]:
    """The items of a typed list, such as a PodList, need not say what they are."""
    if not isinstance(listing.value["items"], list | None):
        raise listing["items"].error(f"the items of a {listing.value['kind']} must be a list")
    implied = {"apiVersion": listing.value.get("apiVersion"), "kind": listing.value["kind"].removesuffix("List")}
    for item in listing.each("items"):
        if isinstance(item.value, dict) and not any(map(item.value.get, implied)):
            yield item.holding(item.value | implied)
        else:
            yield item
