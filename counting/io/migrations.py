"""Turn what version 1 stored into today's data, with the same totals."""

from typing import Any

import numpy as np

from counting.core.errors import InputError
from counting.core.methods import DEFAULT_METHOD
from counting.core.objects import Objects

PHOTO = "photo"  # the archive's one picture
NUDGE = 1e-6


def _detection(outcome: dict[str, Any], settings: dict[str, Any], region: Any) -> dict[str, Any]:
    kept = ("density", "raw_density", "extent", "object_size", "boxes", "notes", "seconds")
    objects = None
    if outcome["candidates"] is not None:
        rows = np.reshape(np.array(outcome["candidates"], float), (-1, 4))
        objects = Objects.at(
            rows[:, :2], outcome["object_size"], confidence=rows[:, 2], label=rows[:, 3]
        )
    return {name: outcome[name] for name in kept} | {
        "backbone": settings.get("backbone"),
        "objects": objects,
        "region": region,
    }


def _corrections(marks: list[dict[str, Any]], kind: str, classes: int) -> list[dict[str, Any]]:
    return [
        {
            "kind": kind,
            "at": (mark["x"], mark["y"]),
            "reach": [max(mark["reach"], NUDGE)] * 2,
            "label": min(mark.get("label", 0), classes - 1),  # a removal's class may be gone
        }
        for mark in marks
    ]


def _convert(document: dict[str, Any]) -> dict[str, Any]:
    settings, region = dict(document.get("settings", {})), document.get("region")
    classes, outcome = document.get("classes", [{}]), document.get("outcome")
    sensitivity = settings.get("sensitivity", 0.5)
    confidences = {row[2] for row in (outcome or {}).get("candidates") or ()}
    if round(1 - sensitivity, 9) in confidences and 1 - sensitivity > round(1 - sensitivity, 9):
        settings["sensitivity"] = sensitivity - NUDGE  # its rounding left out the dots on the line

    name, method = document.get("name", PHOTO), settings.get("method", DEFAULT_METHOD)
    drawn = [
        *enumerate(one.get("boxes", []) for one in classes),
        (None, document.get("negatives", [])),
    ]
    entry = {
        "id": PHOTO,
        "file": PHOTO,
        "name": name,
        "size": document["size"],
        "reading": {"rules": 1},
        "boxes": [{"box": box, "label": label} for label, boxes in drawn for box in boxes],
        "corrections": [
            *_corrections(document.get("removed", []), "rejected", len(classes)),
            *_corrections(document.get("added", []), "added", len(classes)),
        ],
        "detections": {method: _detection(outcome, settings, region)} if outcome else {},
        "panels": [
            {
                "settings": panel["settings"],
                "detection": panel.get("outcome")
                and _detection(panel["outcome"], panel["settings"], region),
                "error": panel.get("error"),
            }
            for panel in document.get("panels", [])
        ],
        "true_count": document.get("true_count"),
    }
    names = [one.get("name", "objects") for one in classes]
    return {
        "name": name, "settings": settings, "classes": names, "region": region,
        "lender": PHOTO, "photos": [entry],
    }  # fmt: skip


def record_from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """A version 1 project, saved example, link or browser record: one photo and its work."""
    try:
        return _convert(document)
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise InputError("The project is not valid: a part of it is missing or damaged.") from error


def journal_settings_from_version_1(settings: dict[str, Any]) -> dict[str, Any]:
    """Version 1 named the examples' photo by its size and digest, and listed its classes."""
    if not settings.get("exemplars"):
        return settings
    key, drawn = settings["exemplars"]
    classes = {one["name"]: one["boxes"] for one in drawn["classes"]}
    return settings | {"exemplars": [key[-64:], classes, drawn["negatives"]]}
