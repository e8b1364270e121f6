"""Which nodes have which container images. As `imageStates` of `pkg/scheduler/backend/cache`."""

from schedcore.model.objects import Obj, dig, name_of


class ImageStates:
    def __init__(self) -> None:
        self._sizes: dict[str, dict[str, int]] = {}

    def observe_node(self, old: Obj | None, new: Obj | None) -> None:
        before, after = _images(old), _images(new)
        node = name_of(new or old or {})
        for image in before.keys() - after.keys():
            del self._sizes[image][node]
            if not self._sizes[image]:
                del self._sizes[image]
        for image, size in after.items():
            self._sizes.setdefault(image, {})[node] = size

    def sizes(self, image: str) -> dict[str, int]:
        """The size that each node with the image reports, earliest first. No tag means `latest`."""
        tagged = image if ":" in image.rpartition("/")[2] else f"{image}:latest"
        return self._sizes.get(tagged, {})


def _images(node: Obj | None) -> dict[str, int]:
    images = dig(node, "status", "images") or ()
    return {name: image.get("sizeBytes", 0) for image in images for name in image.get("names") or ()}
