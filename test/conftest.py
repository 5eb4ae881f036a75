import os
import random
import re
from importlib.util import find_spec
from pathlib import Path

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(random.randint(60, 100))

import pytest
import torch
from hypothesis import settings

from dcc_perception import Recognizer
from dcc_perception.model.image_text import DEFAULT_IMAGE_MODEL
from dcc_perception.resources import demo_objects

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)

# `colcon test` has only what the package needs. A test that needs what training does then skips.
_NO_TRAINING_TOOL = re.compile(
    r"ModuleNotFoundError: No module named '(embreex|h5py|mujoco|open3d|tensorboard|tyro)'"
)
collect_ignore = [] if find_spec("tyro") else ["training"]


def _skip_without_training_tools(report, path):
    if report.failed and (missing := _NO_TRAINING_TOOL.search(str(report.longrepr))):
        report.outcome, report.longrepr = (
            "skipped",
            (path, 0, f"needs {missing[1]}, from requirements-dev.txt"),
        )


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    _skip_without_training_tools((yield).get_result(), collector.nodeid)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    _skip_without_training_tools((yield).get_result(), item.nodeid)


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer(device="cpu")


@pytest.fixture(scope="session")
def scene():
    return demo_objects()


@pytest.fixture(scope="session")
def mug(scene):
    return scene["mug"]


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("DCC_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the real data, which is not in the repository; set DCC_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def image_model_folder():
    hub = pytest.importorskip("huggingface_hub", reason="needs the appearance extra")
    try:
        return hub.snapshot_download(
            DEFAULT_IMAGE_MODEL, allow_patterns=["*.json", "*.model", "*.safetensors"]
        )
    except Exception as error:
        pytest.skip(
            f"needs {DEFAULT_IMAGE_MODEL}, and the model hub cannot be reached ({type(error).__name__})"
        )


@pytest.fixture(scope="session")
def seeing(image_model_folder):
    return Recognizer(device="cpu", appearance=image_model_folder)
