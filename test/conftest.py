import os
import random
from pathlib import Path

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(random.randint(60, 100))

import pytest
import torch
from hypothesis import settings

from dcc_perception import Recognizer
from dcc_perception.resources import demo_objects

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)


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
