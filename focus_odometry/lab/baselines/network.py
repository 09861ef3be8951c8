"""Running a baseline's causal network over a whole recording, many frames a call."""

from pathlib import Path

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.model_file import open_model

BLOCK_FRAMES = 500


def run_in_blocks(model: Path, layout: str, inputs: Array) -> Array:
    """One output for each row of `inputs`. Before the first frame, that frame is taken to have lasted."""
    session = open_model(model, layout)
    length = session.get_inputs()[0].shape[1]
    padded = np.pad(inputs.astype(np.float32), ((length - BLOCK_FRAMES, BLOCK_FRAMES), (0, 0)), mode="edge")
    blocks = (padded[None, first : first + length] for first in range(0, len(inputs), BLOCK_FRAMES))
    return np.concatenate([session.run(None, {"frames": block})[0][0] for block in blocks], dtype=float)[: len(inputs)]
