"""Train the segmenter on rendered photos, and write it as ONNX."""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from puzzle_nodes.model.plane.geometry import Image
from training.muon import Muon
from training.network import UNet
from training.samples import CONTACT, EDGE, PHOTO_PX, SEAM, render_samples

_CROP_PX, _BATCH, _CHUNK = 160, 12, 250
_EDGE_WEIGHT, _CONTACT_WEIGHT, _SEAM_WEIGHT = 2.0, 4.0, 1.0
_RATE, _OTHER_RATE = 0.012, 0.004
_WARM_UP, _COOL_DOWN = 0.01, 0.6
"""Shares of the steps."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("out", type=Path, help="the ONNX file to write")
    parser.add_argument("--work", type=Path, required=True, help="for photos and checkpoints")
    parser.add_argument("--pictures", type=Path, nargs="*", default=[], help="to use as prints")
    parser.add_argument("--photos", type=int, default=14_000)
    parser.add_argument("--steps", type=int, default=40_000)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    samples = _rendered(options.work, options.photos, options.pictures)
    torch.manual_seed(0)
    network = UNet().to(memory_format=torch.channels_last)
    _train(network, samples, options.steps, options.work / "checkpoint.pt")
    export(network, options.out)


def _rendered(work: Path, count: int, paths: list[Path]) -> list[Image]:
    """Return the samples. Those that an earlier run left in `work` are used again."""
    files = [work / f"photos-{seed}.npy" for seed in range(-(-count // _CHUNK))]
    missing = [seed for seed, file in enumerate(files) if not file.exists()]
    render = partial(render_samples, count=_CHUNK, pictures=[cv2.imread(str(p)) for p in paths])
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for seed, chunk in zip(missing, pool.map(render, missing), strict=True):
            np.save(files[seed], chunk)
    return [sample for file in files for sample in np.load(file, mmap_mode="r")]


def _train(network: UNet, samples: list[Image], steps: int, checkpoint: Path) -> None:
    """It goes on from the checkpoint, if there is one."""
    hidden = [weight for weight in network.parameters() if weight.ndim == 4][1:-1]
    others = [each for each in network.parameters() if all(each is not one for one in hidden)]
    optimisers = Muon(hidden, _RATE), torch.optim.AdamW(others, _OTHER_RATE, weight_decay=0)

    def rate(step: int) -> float:
        return min(1, (step + 1) / (_WARM_UP * steps), (1 - step / steps) / _COOL_DOWN)

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, rate) for each in optimisers]
    parts, losses, start = (network, *optimisers, *schedules), [], time.monotonic()
    done, states = torch.load(checkpoint) if checkpoint.exists() else (0, ())
    for part, state in zip(parts, states, strict=False):
        part.load_state_dict(state)
    for step in range(done + 1, steps + 1):
        pictures, labels = _batch(samples, np.random.default_rng(step))
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(pictures)
        loss = _loss(logits.float(), labels)
        network.zero_grad()
        loss.backward()
        for each in (*optimisers, *schedules):
            each.step()
        losses.append(loss.item())
        if not step % 200 or step == steps:
            minutes = (time.monotonic() - start) / 60
            print(f"step {step}: loss {np.mean(losses[-200:]):.4f}, {minutes:.1f} min", flush=True)
            torch.save((step, [part.state_dict() for part in parts]), checkpoint)


def _batch(samples: list[Image], rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Return crops that are turned, flipped and recoloured at random, and their labels."""
    pictures, labels = [], []
    for number in rng.integers(len(samples), size=_BATCH):
        top, left = rng.integers(PHOTO_PX - _CROP_PX + 1, size=2)
        crop = np.rot90(
            samples[number][top : top + _CROP_PX, left : left + _CROP_PX], rng.integers(4)
        )
        crop = crop[::-1] if rng.random() < 0.5 else crop
        mixing = np.eye(3)[rng.permutation(3) if rng.random() < 0.5 else [0, 1, 2]]
        mixing += (1 / 3 - mixing) * (1 if rng.random() < 0.07 else rng.uniform(-0.9, 0.5))
        mixing *= np.exp(rng.normal(0, 0.04, (3, 1)) + rng.uniform(-0.35, 0.2))
        tones = np.rint(255 * (np.arange(256) / 255) ** np.exp(rng.normal(0, 0.2))).astype(np.uint8)
        pictures.append(cv2.LUT(cv2.transform(np.ascontiguousarray(crop[..., :3]), mixing), tones))
        labels.append(crop[..., 3:])
    given, wanted = (
        torch.from_numpy(np.array(each)).permute(0, 3, 1, 2) for each in (pictures, labels)
    )
    return given / 127.5 - 1, functional.pixel_unshuffle(wanted, 2)


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    face, bits = labels.split(4, dim=1)
    contact, seam, edge = ((bits & bit > 0).float() for bit in (CONTACT, SEAM, EDGE))
    wanted = torch.cat([face / 255, contact, seam], dim=1)
    stressed = [_EDGE_WEIGHT * edge, _CONTACT_WEIGHT * contact, _SEAM_WEIGHT * seam]
    return 3 * functional.binary_cross_entropy_with_logits(
        logits, wanted, 1 + torch.cat(stressed, dim=1)
    )


def export(network: UNet, path: Path) -> None:
    free = {"pictures": {2: "rows", 3: "columns"}, "logits": {2: "half_rows", 3: "half_columns"}}
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 3, _CROP_PX, _CROP_PX),),
        path,
        input_names=["pictures"],
        output_names=["logits"],
        dynamic_axes=free,
        opset_version=11,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
