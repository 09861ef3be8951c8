"""Metadata stays here and in setup.cfg: colcon cannot read it from a pyproject.toml."""

from glob import glob

from setuptools import find_packages, setup

PACKAGE = "focus_odometry"
SHARE = f"share/{PACKAGE}"

setup(
    name=PACKAGE,
    version="0.4.0",
    python_requires=">=3.10",
    description="Leg odometry for humanoids, from an IMU and the leg joints",
    license="Apache-2.0",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={PACKAGE: ["py.typed", "models/*", "demo/*/*", "lab/simulation/controllers/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (SHARE, ["package.xml", "resource/command_path.dsv"]),
        (f"{SHARE}/config", glob("config/*.yaml") + glob("config/*.rviz")),
        (f"{SHARE}/config/navigation", glob("config/navigation/*.yaml")),
        (f"{SHARE}/launch", glob("launch/*.launch.py")),
        (f"{SHARE}/urdf", glob("urdf/*.urdf")),
    ],
    zip_safe=False,
    # Most of these are Ubuntu 22.04's, for Humble. .ci/check-wheel installs the lowest.
    install_requires=[
        "backports.zstd>=1.0; python_version < '3.14'",
        "click>=8.0",
        "lxml>=4.8",
        "lz4>=3.1",
        "matplotlib>=3.5",
        "numpy>=1.21",
        "onnxruntime>=1.17",
        "pin>=2.7",
        "pyyaml>=5.4",
        "rosbags>=0.11.7",
        "scipy>=1.8",
        "threadpoolctl>=3.5",
        "tqdm>=4.57",
    ],
    extras_require={
        "train": ["mujoco>=3.3.5", "onnx", "onnxscript", "torch>=2.9"],
        "benchmark": ["gtsam>=4.3", "mujoco>=3.3.5"],
        # ROS binaries are built against NumPy 1, and newer Pinocchio wheels would replace it.
        "numpy1": ["numpy<2", "pin<3"],
        "test": ["pytest"],
        "dev": ["import-linter>=2.18", "mypy", "pytest", "ruff", "types-PyYAML", "types-tqdm", "xacro"],
    },
    entry_points={
        "console_scripts": [
            "focus-odometry = focus_odometry.cli.main:main",
            "focus_node = focus_odometry.ros.main:main",
            "focus_demo_player = focus_odometry.ros.demo.player:main",
        ]
    },
)
