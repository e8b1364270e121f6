"""HTML as a tree, so that no text can become markup."""

from xml.etree.ElementTree import Element

from conformance.reports.results import printable


def tag(spec: str, *children: "Element | str | None", **attributes: str) -> Element:
    """`spec` is a tag with its classes, such as `span.mark.passed`."""
    name, *classes = spec.split(".")
    element = Element(name, {key.replace("_", "-"): value for key, value in attributes.items()})
    if classes:
        element.set("class", " ".join(classes))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        elif child:
            element.text = (element.text or "") + printable(child)
    return element


def mark(state: str, *label: Element | str) -> Element:
    return tag(f"span.mark.{state.replace(' ', '-').replace('.', '')}", *(label or [state]))
