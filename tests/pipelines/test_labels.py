import json
import zipfile

import pytest
from PIL import Image

from pipelines import archives, limits
from pipelines.errors import LabError
from pipelines.labels import uploads
from pipelines.labels.drawn import read_boxes
from pipelines.pictures import open_picture

BOX = (0, 20, 50, 80)  # in a picture of 200x100
PICTURE = Image.new("RGB", (200, 100))


def coco(*notes):
    annotations = [{"image_id": 7, "category_id": 3} | note for note in notes]
    images = [{"id": 7, "file_name": "a.png", "width": 200, "height": 100}]
    return json.dumps({"images": images, "categories": [{"id": 3, "name": "猫"}], "annotations": annotations}, indent=1)


def voc(xmin=1, size="<width>200</width><height>100</height>"):
    box = f"<bndbox><xmin>{xmin}</xmin><ymin>21</ymin><xmax>50</xmax><ymax> 80.0 </ymax></bndbox>"
    part = "<part><name>head</name><bndbox><xmin>2</xmin><ymin>2</ymin><xmax>3</xmax><ymax>3</ymax></bndbox></part>"
    thing = f"<object>{part}<name>猫</name>{box}</object>"
    return f'<?xml version="1.0"?>\n<annotation><size>{size}</size>\n{thing}</annotation>'


YOLO = {"set/images/a.png": PICTURE, "set/classes.txt": "dog\n猫\n"}
TWINS = [
    {"a.json": coco({"bbox": [0, 20, 50, 60]})},
    {"a.json": coco({"bbox": [-0.4, 20, 50.4, 60]}, {"bbox": [0, 0, 99, 99], "iscrowd": 1}, {"bbox": [5, 5, 0, 0]})},
    {"a.json": coco({"segmentation": [[0, 20, 50, 20, 50, 80]]})},
    {"a.xml": voc()},
    {"a.XML": voc(xmin=0)},
    {"a.xml": voc(size=""), "a.png": PICTURE},
    YOLO | {"set/labels/a.txt": "1 0.125 0.5 0.25 0.6\n"},
    YOLO
    | {"set/labels/a.txt": "\n1.0\t0.12  0.5 0.26 0.6 0.9 \n\n", "set/labels/empty.txt": "", "README.txt": "Hello"},
    YOLO | {"set/labels/a.txt": "1 0 0.2 0.25 0.2 0.25 0.8"},
    {"a.png": PICTURE, "data.yaml": "names:\n  0: no\n  1: 猫\n", "a.txt": "1 0.125 0.5 0.25 0.6"},
]


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("files", TWINS)
def test_untidy_labels_read_as_their_clean_twin(zipped, files, windows):
    if windows:
        files = {
            name: "\ufeff" + text.replace("\n", "\r\n") if isinstance(text, str) else text
            for name, text in files.items()
        }
        files |= {"__MACOSX/._a.json": b"\0\5", ".DS_Store": b"\0", "Thumbs.db": b"\0"}
    upload = uploads.read([zipped(files)])
    ((thing,),) = [each.things for each in upload.pictures]
    assert (thing.name, thing.box) == ("猫", pytest.approx(BOX))
    assert all("clipped" in note for note in upload.notes)


def test_yolo_without_sizes_is_not_guessed(saved):
    path = saved("0 0.125 0.5 0.25 0.6", "a.txt")
    with pytest.raises(LabError, match="how large their pictures are"):
        uploads.read([path])
    assert uploads.read([path], uploads.parse_size("200 × 100")).pictures[0].things[0].box == pytest.approx(BOX)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("b.json", "{", "not valid JSON"),
        ("b.json", "[]", "not a COCO file"),
        ("b.json", coco({}), "bbox"),
        ("b.xml", "<a", "not valid XML"),
        ("b.json", coco({"bbox": [0, 0, float("nan"), 1]}), "not a number"),
        ("b.xml", voc("1,5"), "decimal point"),
        ("b.txt", "0 0,5 0,5 0,1 0,1", "Line 1"),
        ("b.txt", "0 10 10 50 50", "fractions"),
        ("b.txt", "0 .5 .5 .1 .1".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_named_and_skipped(saved, name, text, cause):
    bad = saved(text, name)
    upload = uploads.read([saved(voc(), "a.xml"), bad], (200, 100))
    assert len(upload.pictures) == 1
    assert name in upload.notes[0]
    with pytest.raises(LabError, match=cause):
        uploads.read([bad], (200, 100))


def test_labels_of_another_picture(saved):
    with pytest.raises(LabError, match="200x100, and this one is 100x200"):
        uploads.for_picture([saved(voc(), "a.xml")], open_picture(saved(Image.new("RGB", (100, 200)))))


@pytest.mark.parametrize(
    "text", ["{", "[1]", "[[1,2,3]]", "[[5,5,1,9]]", "[[0,0,NaN,1]]", "[[300,0,400,9]]", '{"a":1}']
)
def test_bad_drawn_boxes(text):
    with pytest.raises(LabError, match="x1"):
        read_boxes(text, (200, 100))


@pytest.mark.parametrize(
    ("limit", "cause"), [("ARCHIVE_FILES", "files"), ("UNPACKED_BYTES", "unpacks"), ("ARCHIVE_BYTES", "over the limit")]
)
def test_archive_limits(zipped, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(LabError, match=cause), archives.members([zipped({"a": "aa", "b": "bb"})]):
        pass


def test_archive_names(zipped, saved):
    path = zipped({"../../escape.txt": "", "windows\\a.txt": "", "XXX/b.txt": ""})
    path.write_bytes(path.read_bytes().replace(b"XXX", "猫".encode()))  # as macOS writes it, without the UTF-8 flag
    assert zipfile.ZipFile(path).namelist()[2] != "猫/b.txt"
    with archives.members([path]) as members:
        assert [str(member.path) for member in members] == ["windows/a.txt", "猫/b.txt"]
    with pytest.raises(LabError, match="cut short"), archives.members([saved(path.read_bytes()[:60], "cut.zip")]):
        pass
