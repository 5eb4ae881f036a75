import pytest

from dcc_perception import Recognizer
from dcc_perception.model.image_text import DEFAULT_IMAGE_MODEL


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
