import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from pipelines.images.pictures import open_picture
from pipelines.networks.models import ASSETS

QUICK = (
    "labels/", "test_archives", "test_pictures", "test_anchors", "test_suppression", "test_keeping", "test_protocol",
    "test_scripts", "test_sharing_out", "test_evaluation", "test_overlaps", "test_palette", "test_winograd",
)  # fmt: skip


def pytest_collection_modifyitems(items):
    for item in items:
        if any(name in item.nodeid.partition("::")[0] for name in QUICK):
            item.add_marker("quick")


@pytest.fixture(scope="session")
def app():
    """The real app, with the real models."""
    from benchmarks import driving  # here, so that the pipelines' tests need neither Playwright nor Gradio

    with driving.serve() as served:
        yield served
        assert "Traceback" not in served.log, served.log


@pytest.fixture(scope="session")
def browser(dog, tmp_path_factory):
    """Its camera shows the dog."""
    from benchmarks import driving

    dog.rgb(640).save(video := tmp_path_factory.mktemp("camera") / "dog.mjpeg", "JPEG")
    with driving.chromium(video) as opened:
        yield opened


@pytest.fixture(scope="session")
def horses():
    return open_picture(ASSETS / "photos/horses.jpg")


@pytest.fixture(scope="session")
def dog():
    return open_picture(ASSETS / "photos/dog.jpg")


@pytest.fixture(scope="session")
def painting():
    return open_picture(ASSETS / "styles/starry_night.jpg")


@pytest.fixture
def saved(tmp_path):
    """Writes a picture, text or bytes under a name, and returns its path."""

    def save(contents, name="picture.png", **options):
        path = tmp_path / name
        if isinstance(contents, Image.Image):
            contents.save(path, **options)
        else:
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return save


@pytest.fixture
def zipped(tmp_path):
    """Writes {name: picture, text or bytes} as a zip."""

    def pack(files, name="upload.zip"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, contents in files.items():
                if isinstance(contents, Image.Image):
                    contents.save(stream := io.BytesIO(), "PNG")
                    contents = stream.getvalue()
                archive.writestr(member, contents)
        return tmp_path / name

    return pack


@pytest.fixture(scope="session")
def blotches():
    """A smooth random picture for a seed."""

    def make(seed, size=(48, 32)):
        small = np.random.default_rng(seed).integers(0, 256, (4, 6, 3), np.uint8)
        return Image.fromarray(small).resize(size, Image.Resampling.BICUBIC)

    return make


@pytest.fixture(scope="session")
def cells():
    """The example's labelled pictures: ten of its training split, and ten of the other."""
    from pipelines.teach import collection

    images = collection.labelled(collection.read([ASSETS / "blood-cells.zip"]), {}, {}).images
    return [[image for image in images if image.split == split][:10] for split in ("train", "val")]
