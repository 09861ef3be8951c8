"""Networks to ONNX files, and back for fine-tuning."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from focus_odometry.atomic import atomic_file
from focus_odometry.errors import FocusError
from focus_odometry.estimation.focus import network_inputs
from focus_odometry.estimation.model_file import JOINTS_KEY, LAYOUT_KEY, PROVENANCE_KEY
from focus_odometry.estimation.paper import joint_features
from focus_odometry.lab.baselines.network import BLOCK_FRAMES
from focus_odometry.lab.training.convolution import CausalConvolution
from focus_odometry.lab.training.focus_network import FocusModule, StreamingModule
from focus_odometry.lab.training.paper_network import PaperModule

# The first with LayerNormalization that PyTorch writes directly; ONNX Runtime 1.14 reads it.
OPSET, IR_VERSION = 18, 8


def export_focus(module: FocusModule, path: Path, provenance: dict[str, Any]) -> None:
    inputs = {"features": torch.zeros(1, network_inputs.INPUT_COUNT), "cache": StreamingModule.empty_cache()}
    metadata = {LAYOUT_KEY: network_inputs.LAYOUT, PROVENANCE_KEY: json.dumps(provenance)}
    _export(StreamingModule(module), inputs, ["footing", "next_cache"], metadata, path)


def export_paper(module: PaperModule, path: Path, joint_names: list[str], provenance: dict[str, Any]) -> None:
    inputs = {"window": torch.zeros(1, joint_features.WINDOW, joint_features.FEATURE_COUNT)}
    metadata = {
        LAYOUT_KEY: joint_features.LAYOUT,
        JOINTS_KEY: json.dumps(joint_names),
        PROVENANCE_KEY: json.dumps(provenance),
    }
    _export(module, inputs, ["weights"], metadata, path)


def export_baseline(module: CausalConvolution, path: Path, layout: str, provenance: dict[str, Any]) -> None:
    inputs = {"frames": torch.zeros(1, module.past + BLOCK_FRAMES, module.embedding.in_features)}
    _export(module, inputs, ["outputs"], {LAYOUT_KEY: layout, PROVENANCE_KEY: json.dumps(provenance)}, path)


def import_focus(path: Path) -> FocusModule:
    streaming = StreamingModule(FocusModule())
    import_weights(streaming, path)
    return streaming.network


def import_weights(module: nn.Module, path: Path) -> None:
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
    try:
        module.load_state_dict({name: torch.tensor(stored[name]) for name in module.state_dict()})
    except (KeyError, RuntimeError):
        raise FocusError(f"{path} does not hold the weights of a network that `train` made.") from None


def _export(
    module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], metadata: dict[str, str], path: Path
) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Unoptimised, every weight keeps its name. ONNX Runtime optimises as it loads.
        program = torch.onnx.export(
            module.cpu().eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            opset_version=OPSET,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter's notes hold stack traces, with the paths of the machine that trained.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    model.ir_version = IR_VERSION
    onnx.helper.set_model_props(model, metadata)
    with atomic_file(path) as temporary:
        onnx.save(model, temporary, format="protobuf")
