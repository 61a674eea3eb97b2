from pathlib import Path

import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError
from PIL import Image

from benchmarks import driving
from benchmarks.driving import Visitor


def test_everything_works_in_forked_workers_and_no_slider_calls_one(browser, dog, painting, zipped, blotches):
    with driving.serve(
        "--device", "cpu", SPACES_ZERO_GPU="true", PYTHONPATH=str(Path(__file__).with_name("forking"))
    ) as app:
        assert "GPU call" not in app.log
        client, photo = app.client(), handle_file(dog.path)
        assert client.predict(photo, api_name="/segment")[1] == {"18": "dog"}
        assert client.predict(photo, api_name="/detect")["detections"][0]["label"] == "dog"
        assert client.predict(photo, "street", api_name="/segment")[1]
        assert client.predict(photo, "owlvit", api_name="/detect")["detections"][0]["label"] == "dog"
        assert client.predict(photo, api_name="/classify")["label"] == "German shepherd"
        assert Image.open(
            client.predict(photo, handle_file(painting.path), size=128, quality="draft", api_name="/stylize")
        ).size == (128, 96)
        tints = {
            f"{tint}/{n}.png": Image.blend(blotches(n), Image.new("RGB", (48, 32), tint), 0.8)
            for tint in ("red", "blue")
            for n in range(10)
        }
        assert (
            client.predict(handle_file(zipped(tints)), epochs=2, backbone="resnet18", api_name="/finetune")[0][
                "accuracy"
            ]
            == 1
        )
        with pytest.raises(AppError, match="Type 1 to"):
            client.predict(photo, "owlvit", prompts=",", api_name="/detect")

        visitor = Visitor(browser, app.url + '?picture=dog&tab=style&settings={"size":128,"quality":"draft"}')
        visitor.open("Style")
        visitor.press("Run")
        visitor.open("GAN")
        calls = app.log.count("GPU call")
        visitor.fill("Walk from A to B", 1)
        visitor.fill("Samples", 64)
        visitor.open("Style")
        visitor.control("Style weight").click(position={"x": 30, "y": 4})
        visitor.settle()
        visitor.open("Detect")
        visitor.fill("NMS IoU threshold", 0.9)
        visitor.open("Segment")
        visitor.fill("Opacity", 1)
        assert app.log.count("GPU call") == calls > 8
        visitor.context.close()
        assert (visitor.errors, "Traceback" in app.log) == ([], False)
