"""Paste objects on a ground, light them, and measure what can be seen of each."""

import cv2
import numpy as np
from numpy.random import Generator

from counting.training.scenes.kinds import Kind
from counting.training.scenes.paint import log_uniform, recolour

# One labelled object. `spread` is the xx, xy and yy variance of its visible pixels.
OBJECT = np.dtype(
    [("point", "f4", 2), ("box", "f4", 4), ("spread", "f4", 3), ("visible", "f4"), ("kind", "i4")]
)


class Canvas:
    def __init__(self, ground: np.ndarray) -> None:
        self.side = len(ground)
        self.colour = ground
        self.owner = np.zeros(ground.shape[:2], np.int32)  # the object in front; 0 is the ground
        self.dome = np.zeros(ground.shape[:2], np.float32)
        self.areas, self.kinds, self.reliefs = [1.0], [-1], [0.0]

    def paste(self, rng: Generator, kind: Kind, label: int, place: np.ndarray) -> None:
        """Add one object at `place` (x, y, scale, angle). A negative label is never counted."""
        specimen = kind.specimens[rng.integers(len(kind.specimens))]
        height, width = specimen.form.shape[:2]
        x, y, scale, angle = place
        scale *= (
            kind.size
            / np.sqrt(width * height)
            * np.exp(np.clip(rng.normal(0, kind.size_spread), -1, 0.55))
        )
        squash = np.exp(rng.normal(0, min(kind.size_spread, 0.14)))
        mirror = rng.choice([-1, 1]) if kind.size_spread > 0.05 else 1
        cos, sin = np.cos(angle) * scale, np.sin(angle) * scale
        linear = np.array([[cos, -sin], [sin, cos]]) * [mirror * squash, 1 / squash]
        reach = np.abs(linear) @ [width / 2, height / 2] + 1
        left, top = np.maximum([x, y] - reach, 0).astype(int)
        right, bottom = np.minimum([x, y] + reach + 1, self.side).astype(int)
        if right <= left or bottom <= top:
            return
        warp = np.column_stack([linear, [x - left, y - top] - linear @ [width / 2, height / 2]])
        size, window = (right - left, bottom - top), np.s_[top:bottom, left:right]
        colour = cv2.transform(specimen.colour, recolour(rng, kind.colour_spread))
        colour = cv2.warpAffine(colour, warp, size, borderMode=cv2.BORDER_REPLICATE)
        alpha, dome = cv2.split(cv2.warpAffine(specimen.form, warp, size))
        self.colour[window] = cv2.blendLinear(colour, self.colour[window], alpha, 1 - alpha)
        covered = alpha > 0.5
        np.copyto(self.owner[window], len(self.areas), where=covered)
        np.copyto(self.dome[window], dome, where=covered)
        self.areas.append(cv2.sumElems(specimen.form)[0] * scale**2)
        self.kinds.append(label)
        self.reliefs.append(kind.relief)

    def lit(self, rng: Generator, size: float) -> np.ndarray:
        """The picture under one light, with shading, highlights, and contact and cast shadows."""
        angle = rng.normal(np.pi / 2, 1.2)
        direction = np.array([np.cos(angle), np.sin(angle)], np.float32)
        relief = np.array(self.reliefs, np.float32)[self.owner]
        slopes = [cv2.Sobel(self.dome, -1, dx, 1 - dx, scale=size / 22) for dx in (1, 0)]
        upward = 1 / np.sqrt(1 + slopes[0] ** 2 + slopes[1] ** 2)
        facing = (0.55 * (slopes[0] * direction[0] + slopes[1] * direction[1]) + 0.835) * upward
        light = 1 + relief * (facing - 0.8) * rng.uniform(0.4, 1.1)
        gleam = (
            relief * np.exp((facing - 1) * log_uniform(rng, 15, 120)) * rng.choice([0, 0.3, 0.9])
        )

        # Whatever lies beside an object that was pasted later is in that object's shadow.
        depth, blur = self.owner.astype(np.float32), max(3, int(size * rng.uniform(0.06, 0.3)) | 1)
        near = cv2.dilate(depth, np.ones((blur, blur), np.uint8)) > depth
        offset = direction * size * log_uniform(rng, 0.03, 0.3)
        behind = (
            cv2.warpAffine(
                depth, np.column_stack([np.eye(2), offset]), depth.shape, flags=cv2.INTER_NEAREST
            )
            > depth
        )
        for shadow, chance in ((near, 0.85), (behind, 0.6)):
            soft = cv2.blur(shadow.astype(np.float32), (blur, blur))
            light *= 1 - soft * (0.25 + 0.75 * shadow) * rng.uniform(0.15, 0.7) * (
                rng.random() < chance
            )
        return self.colour * light[..., None] + gleam[..., None]

    def objects(self, least_visible: float) -> tuple[np.ndarray, np.ndarray]:
        """The labelled objects of which enough shows, as `OBJECT`s, and a map in which n marks the nth."""
        rows, columns = np.nonzero(self.owner)
        owners, total = self.owner[rows, columns], len(self.areas)
        x, y = columns + 0.5, rows + 0.5
        shown = np.bincount(owners, minlength=total)
        mx, my, xx, xy, yy = (
            np.bincount(owners, values, total) / np.maximum(shown, 1)
            for values in (x, y, x * x, x * y, y * y)
        )
        corners = np.full((4, total), np.inf)
        for corner, values in zip(corners, (x - 0.5, y - 0.5, -x - 0.5, -y - 0.5), strict=True):
            np.minimum.at(corner, owners, values)
        found = np.zeros(total, OBJECT)
        found["point"] = np.column_stack([mx, my])
        found["box"] = corners.T * [1, 1, -1, -1]
        found["spread"] = np.column_stack([xx - mx * mx, xy - mx * my, yy - my * my])
        found["visible"] = shown / np.array(self.areas).clip(1e-6)
        found["kind"] = self.kinds
        kept = (found["kind"] >= 0) & (found["visible"] >= least_visible)
        return found[kept], (kept.cumsum() * kept).astype(np.uint16)[self.owner]
