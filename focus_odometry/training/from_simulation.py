"""Training a network from scratch on simulated episodes."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch

from focus_odometry.estimation.paper import joint_features
from focus_odometry.training.chunks import Chunks
from focus_odometry.training.data_set import load_examples, paper_joint_names
from focus_odometry.training.examples import Example
from focus_odometry.training.export import export_focus, export_paper
from focus_odometry.training.focus_loss import CHUNK_FRAMES, focus_loss
from focus_odometry.training.focus_network import FocusModule
from focus_odometry.training.loop import fit, validate
from focus_odometry.training.paper_network import PaperModule, contact_loss, paper_loss
from focus_odometry.training.recipes import Schedule

LOSSES: dict[str, Any] = {"focus": focus_loss, "paper": paper_loss, "contact": contact_loss}


def train_from_simulation(
    network: str, data: Path, validation: Path | None, output: Path, schedule: Schedule, device: str
) -> dict[str, Any]:
    """Writes the ONNX file, and returns the record that it carries of how it was made."""
    for_paper, checkpoint = network != "focus", output.with_suffix(".checkpoint")
    training = load_examples(data, for_paper)
    held_out = load_examples(validation, for_paper) if validation else []
    module, provenance = train_network(network, training, held_out, schedule, checkpoint, device)
    if isinstance(module, FocusModule):
        export_focus(module, output, provenance)
    else:
        export_paper(module, output, paper_joint_names(data), provenance)
    checkpoint.unlink()
    return provenance


def train_network(
    network: str, training: list[Example], validation: list[Example], schedule: Schedule, checkpoint: Path, device: str
) -> tuple[FocusModule | PaperModule, dict[str, Any]]:
    """The trained module, and a record of how it was made."""
    torch.manual_seed(schedule.seed)
    module = (FocusModule() if network == "focus" else PaperModule()).to(device)
    length = CHUNK_FRAMES if network == "focus" else joint_features.WINDOW
    chunks, loss = Chunks(training, length, device), partial(LOSSES[network], module)
    module.normalisation.fit(chunks.rows["inputs"])
    fit(module, loss, chunks, schedule, checkpoint)
    provenance = {
        "network": network,
        "data": "simulated",
        "hours": round(chunks.hours, 2),
        "episodes": len(training),
        "schedule": asdict(schedule),
        "torch": str(torch.__version__),
        "device": device,
    }
    if validation:
        provenance["validation_loss"] = validate(loss, Chunks(validation, length, device), schedule.batch)
    return module, provenance
