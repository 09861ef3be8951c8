"""Training a network on simulated episodes, from scratch or on from a model."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from focus_odometry.estimation.focus import network_inputs
from focus_odometry.estimation.model_file import PROVENANCE_KEY, metadata, open_model
from focus_odometry.estimation.paper import joint_features
from focus_odometry.lab.baselines import coco, legolas
from focus_odometry.lab.training import coco_network, legolas_network
from focus_odometry.lab.training.chunks import Chunks
from focus_odometry.lab.training.coco_network import CocoModule, coco_loss
from focus_odometry.lab.training.convolution import CausalConvolution
from focus_odometry.lab.training.data_set import load_examples, paper_joint_names
from focus_odometry.lab.training.examples import Example
from focus_odometry.lab.training.export import export_baseline, export_focus, export_paper, import_weights
from focus_odometry.lab.training.focus_loss import CHUNK_FRAMES, focus_loss
from focus_odometry.lab.training.focus_network import FocusModule, StreamingModule
from focus_odometry.lab.training.legolas_network import LegolasModule, legolas_loss
from focus_odometry.lab.training.loop import fit, validate
from focus_odometry.lab.training.paper_network import PaperModule, contact_loss, paper_loss
from focus_odometry.lab.training.recipes import Schedule

Module = FocusModule | PaperModule | CausalConvolution


class Network(NamedTuple):
    build: Callable[[], Module]
    loss: Callable[..., dict[str, Tensor]]
    chunk_frames: int
    layout: str


NETWORKS = {
    "focus": Network(FocusModule, focus_loss, CHUNK_FRAMES, network_inputs.LAYOUT),
    "paper": Network(PaperModule, paper_loss, joint_features.WINDOW, joint_features.LAYOUT),
    "contact": Network(PaperModule, contact_loss, joint_features.WINDOW, joint_features.LAYOUT),
    "legolas": Network(LegolasModule, legolas_loss, legolas_network.CHUNK_FRAMES, legolas.LAYOUT),
    "coco": Network(CocoModule, coco_loss, coco_network.CHUNK_FRAMES, coco.LAYOUT),
}


def train_from_simulation(
    network: str,
    data: list[Path],
    validation: list[Path],
    output: Path,
    schedule: Schedule,
    device: str,
    start: Path | None = None,
) -> dict[str, Any]:
    """From episode files. Writes the ONNX file, and returns the record that it carries of how it was made."""
    if start:  # Refuse another network's file now, not after minutes of loading.
        open_model(start, NETWORKS[network].layout)
    checkpoint, training = output.with_suffix(".checkpoint"), load_examples(data, network)
    held_out = load_examples(validation, network) if validation else []
    module, provenance = train_network(network, training, held_out, schedule, checkpoint, device, start)
    if isinstance(module, FocusModule):
        export_focus(module, output, provenance)
    elif isinstance(module, PaperModule):
        export_paper(module, output, paper_joint_names(data), provenance)
    else:
        export_baseline(module, output, NETWORKS[network].layout, provenance)
    checkpoint.unlink()
    return provenance


def train_network(
    network: str,
    training: list[Example],
    validation: list[Example],
    schedule: Schedule,
    checkpoint: Path,
    device: str,
    start: Path | None = None,
) -> tuple[Module, dict[str, Any]]:
    """The trained module, and a record of how it was made. It goes on from `start`, with that model's normalisation."""
    torch.manual_seed(schedule.seed)
    module, length = NETWORKS[network].build().to(device), NETWORKS[network].chunk_frames
    chunks, loss = Chunks(training, length, device), partial(NETWORKS[network].loss, module)
    provenance: dict[str, Any] = {
        "network": network,
        "data": "simulated",
        "hours": round(chunks.hours, 2),
        "episodes": len(training),
        "schedule": asdict(schedule),
        "torch": str(torch.__version__),
        "device": device,
    }
    if start:
        record = metadata(open_model(start, NETWORKS[network].layout)).get(PROVENANCE_KEY, "{}")
        provenance["continued_from"] = json.loads(record)
        import_weights(StreamingModule(module) if isinstance(module, FocusModule) else module, start)
    else:
        module.normalisation.fit(chunks.rows["inputs"])
    fit(module, loss, chunks, schedule, checkpoint)
    if validation:
        provenance["validation_loss"] = validate(loss, Chunks(validation, length, device), schedule.batch)
    return module, provenance
