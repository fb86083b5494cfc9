"""What happens between a scene and its file: uneven light, glare, blur, noise and JPEG."""

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image
from puzzle_nodes.sim.photos.paint import Rng, blurred, heading, noise, spread, thrice


def expose(scene: Floats, gloss: Floats, size: float, rng: Rng) -> Image:
    """`gloss` is 1 on the pieces and 0 elsewhere, and they are `size` pixels across."""
    shape = scene.shape[:2]
    reach = max(*shape, 4 * size)
    light = spread(rng, 0.8, 1.15) * np.exp(rng.uniform(0, 0.2) * noise(rng, shape, reach / 2))
    if rng.random() < 0.2:
        # The shadow of a hand or of the phone.
        edge = noise(rng, shape, reach / 2, 2, heading(rng)) - rng.uniform(0, 1)
        light *= 1 - rng.uniform(0.15, 0.55) * np.clip(edge * spread(rng, 2, 40), 0, 1)
    scene = scene * thrice(light.astype(np.float32))
    if rng.random() < 0.3:
        glare = np.clip(noise(rng, shape, reach * spread(rng, 0.15, 0.6)), 0, 2) ** 2
        glare *= 1 + rng.uniform(0, 0.3) * noise(rng, shape, size / 30)
        matte = rng.random()
        scene += thrice(
            (rng.uniform(5, 45) * glare * (matte + (1 - matte) * gloss)).astype(np.float32)
        )
    scene = blurred(scene, max(rng.uniform(0, 0.6), size * spread(rng, 0.001, 0.018)))
    if rng.random() < 0.3:
        scene += np.float32(rng.uniform(0.3, 1.2)) * (scene - blurred(scene, rng.uniform(0.8, 2)))
    scene += thrice(np.float32(spread(rng, 0.3, 5)) * noise(rng, shape, 1))
    image = np.clip(scene + 0.5, 0, 255).astype(np.uint8)
    if rng.random() < 0.6:
        saved = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))])[
            1
        ]
        image = np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR), np.uint8)
    return image
