"""What Tiled shows of a map and the engine does not."""

from collections.abc import Iterator

from isolume.formats.tiled.model import Layer


def unsupported_features(layers: list[Layer]) -> Iterator[str]:
    """Yield a warning for each thing in the flattened layers that the engine does not draw."""
    for layer in layers:
        if not layer.visible:
            continue
        if layer.type not in ("tilelayer", "objectgroup", "imagelayer"):
            yield f"layer {layer.name!r} is of the unknown type {layer.type!r}, and is not drawn"
        if layer.mode != "normal":
            yield f"layer {layer.name!r} blends by {layer.mode!r}, and is drawn as 'normal'"
        if texts := [each for each in layer.objects if each.visible and each.text is not None]:
            more = f" and {len(texts) - 1} more" if len(texts) > 1 else ""
            yield f"text is not drawn: object {texts[0].id}{more} of layer {layer.name!r}"
