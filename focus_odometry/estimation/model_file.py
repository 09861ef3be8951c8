"""Opening an ONNX model, and checking that it is one for these inputs."""

from pathlib import Path

import onnxruntime

from focus_odometry.errors import FocusError

LAYOUT_KEY = "input_layout"
JOINTS_KEY = "joint_names"
PROVENANCE_KEY = "provenance"


def open_model(path: Path, layout: str, *earlier_layouts: str) -> onnxruntime.InferenceSession:
    if not path.is_file():
        raise FocusError(f"The model {path} does not exist. Check the parameter model.")
    options = onnxruntime.SessionOptions()
    # One thread means no pool, so nothing spins between frames.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception:  # ONNX Runtime's errors share no narrower base.
        raise FocusError(f"{path} is not an ONNX model that can be run. Check the parameter model.") from None
    found = metadata(session).get(LAYOUT_KEY, "unknown")
    if found not in (layout, *earlier_layouts):
        raise FocusError(
            f"The model {path} has the input layout '{found}', but this method needs '{layout}'. "
            "Set model or method so that they agree."
        )
    return session


def metadata(session: onnxruntime.InferenceSession) -> dict[str, str]:
    return dict(session.get_modelmeta().custom_metadata_map)
