from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "dcc_perception"
# colcon's --symlink-install runs a link to this file, from a folder that has no requirements files.
CHECKOUT = Path(__file__).resolve().parent
MANIFEST = ElementTree.parse(CHECKOUT / "package.xml")
REQUIREMENTS = (CHECKOUT / "requirements-light.txt").read_text().splitlines()
NODES = ["dcc_node", "tabletop_segmenter", "mask_adapter", "bag_player", "demo_camera"]


def shared(folder: str) -> tuple[str, list[str]]:
    return f"share/{NAME}/{folder}", sorted(str(path) for path in Path(folder).glob("*.*"))


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *map(shared, ["launch", "config", "models"]),
    ],
    install_requires=[line for line in REQUIREMENTS if line and not line.startswith("#")],
    extras_require={
        "gpu": ["torch>=2.2"],
        "appearance": ["torch>=2.6", "transformers>=4.44", "sentencepiece", "protobuf", "onnxscript"],
        "test": ["hypothesis", "pytest"],
    },
    entry_points={
        "console_scripts": [
            f"dcc = {NAME}.cli.main:main",
            f"dcc_launch_plan = {NAME}.ros.launch_main:main",
            *(f"{node} = {NAME}.ros.main:{node}" for node in NODES),
        ]
    },
)
