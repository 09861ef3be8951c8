"""The programs in examples/."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import walker
from maker_messages import Encoder, low_states

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_mujoco_robot_walks_a_minute_on_its_own_estimate():
    pytest.importorskip("mujoco")
    result = runpy.run_path(EXAMPLES / "mujoco_walk.py")["walk"](60.0)
    assert result.startswith("It walked for 60 s.")
    assert max(map(float, result.partition("[")[2].partition("]")[0].split())) < 3.0


def test_the_sdk_subscriber_prints_the_velocity(tmp_path, monkeypatch, capsys):
    """The SDK is a mock with its names, and the robot an A3 with the G1's."""
    urdf = walker.A3.urdf.replace("pelvis_link", "pelvis").replace("imu_in_pelvis_Link", "imu_in_pelvis")
    (tmp_path / "g1.urdf").write_text(urdf.replace("ankle_roll_Link", "ankle_roll_link"))
    encoder, type_name = Encoder(), "unitree_hg/msg/LowState"
    episode = walker.walk(3.0, imu_rate=500, joint_rate=500)

    def deliver(handler, _):
        for data, at in zip(low_states(encoder, type_name, episode), episode.imu_stamps_ns.tolist(), strict=True):
            handler(encoder.store.deserialize_cdr(data, type_name), at)

    channel = SimpleNamespace(
        ChannelFactoryInitialize=print, ChannelSubscriber=lambda *_: SimpleNamespace(Init=deliver)
    )
    monkeypatch.setitem(sys.modules, "unitree_sdk2py.core.channel", channel)
    monkeypatch.setitem(sys.modules, "unitree_sdk2py.idl.unitree_hg.msg.dds_", SimpleNamespace(LowState_=None))
    monkeypatch.setattr("time.sleep", sys.exit)
    with pytest.raises(SystemExit):
        runpy.run_path(EXAMPLES / "unitree_sdk.py")["main"]("lo", tmp_path / "g1.urdf")
    forwards = capsys.readouterr().out.splitlines()[-1].strip("[]").split()[0]
    assert float(forwards) == pytest.approx(0.5, abs=0.1)
