import base64
import contextlib
import json
import re

import numpy as np
import pytest
from PIL import Image

from pipelines.errors import LabError
from pipelines.images import drawing
from pipelines.images.pictures import open_picture
from pipelines.labels import masks, matching, reading, writing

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


def labelme(*shapes):
    shapes = [{"label": "猫", **shape} for shape in shapes]
    return json.dumps({"shapes": shapes, "imagePath": "..\\a.png", "imageWidth": 200, "imageHeight": 100})


def cvat(shape):
    return f'<annotations><image id="0" name="a.png" width="200" height="100">{shape}</image></annotations>'


def label_studio(value):
    result = {"original_width": 200, "original_height": 100, "value": value}
    return json.dumps([{"id": 1, "data": {"image": "/data/upload/1/a.png"}, "annotations": [{"result": [result]}]}])


def yolo(line, **more):
    return {"set/images/a.png": PICTURE, "set/labels/a.txt": line, **(more or {"set/classes.txt": "dog\n猫\n"})}


def boxes_of(dataset):
    return [
        (each.name, tuple(round(value, 3) for value in each.box)) for image in dataset.images for each in image.objects
    ]


LINE = "1 0.125 0.5 0.25 0.6"
RUNS = {"size": [100, 200], "counts": [20, *[60, 40] * 49, 60, 15_020]}
PATCH = base64.b64encode(drawing.encoded(Image.new("L", (50, 60), 1))).decode()
TWINS = [
    {"a.json": coco({"bbox": [0, 20, 50, 60]})},
    {"a.json": coco({"bbox": [-0.4, 20, 50.4, 60]}, {"bbox": [0, 0, 99, 99], "iscrowd": 1}, {"bbox": [5, 5, 0, 0]})},
    {"a.json": coco({"segmentation": [[0, 20, 50, 20, 50, 80]]}, {"bbox": [0, 0, float("nan"), 1]})},
    {"a.json": coco({"bbox": ["0", "20", "50", "60"], "image_id": "7", "category_id": 3.0, "iscrowd": "0"})},
    {"a.json": coco({"bbox": [0, 20, 50, 60]}).replace("200", "null").replace("100", "null"), "a.png": PICTURE},
    {"a.json": coco({"bbox": [0, 10, 25, 30]}).replace("100", "50").replace("200", "100"), "a.png": PICTURE},
    {"a.json": coco({"segmentation": RUNS, "iscrowd": 1})},
    {"a.json": coco(), "results.json": '[{"image_id": 7, "category_id": 3, "bbox": [0, 20, 50, 60], "score": 0.5}]'},
    {"a.xml": voc()},
    {"a.XML": voc(xmin=0)},
    {"a.xml": voc(size=""), "a.png": PICTURE},
    {"a.xml": voc().replace('"1.0"', '"1.0" encoding="GBK"').encode("gbk")},
    {
        "a.json": labelme(
            {"shape_type": "rectangle", "points": [[50, 80], [0, 20]]}, {"shape_type": "point", "points": []}
        )
    },
    {"a.json": labelme({"shape_type": "mask", "points": [[0, 20], [49, 79]], "mask": PATCH})},
    {"a.json": labelme(*({"points": [[0, y], [50, y], [9, 50]], "group_id": 4} for y in (20, 80)))},
    {"annotations.xml": cvat('<box label="猫" xtl="0" ytl="20" xbr="50" ybr="80"/><points label="x" points="1,1"/>')},
    {"annotations.xml": cvat('<box label="猫" xtl="-5" ytl="25" xbr="55" ybr="75" rotation="90"/>')},
    {"annotations.xml": cvat('<polygon label="猫" points="0,20;50,20;50,80"/>')},
    {"annotations.xml": cvat('<mask label="猫" rle="0, 3000" left="0" top="20" width="50" height="60"/>')},
    {"export.json": label_studio({"x": 0, "y": 20, "width": 25, "height": 60, "rectanglelabels": ["猫"]})},
    {"export.json": label_studio({"x": 25, "y": 20, "width": 30, "height": 50, "rotation": 90, "labels": ["猫"]})},
    {"export.json": label_studio({"points": [[0, 20], [25, 20], [25, 80]], "polygonlabels": ["猫"]})},
    {"a.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,200,100,猫,0,20,50,80\n"},
    {"a.csv": "My labels\n\nFile;Label;X1;Y1;X2;Y2\na.png;猫;0,0;20;50,0;80\n;;;;;\nTotal;;0;20;50;80"},
    {"a.tsv": "label_name\tbbox_x\tbbox_y\tbbox_width\tbbox_height\timage_name\n猫\t0\t20\t50\t60\ta.png"},
    {"a.csv": "ImageID,LabelName,XMin,XMax,YMin,YMax\na,猫,0,0.25,0.2,0.8", "a.png": PICTURE},
    yolo(LINE),
    yolo("\n1.0\t0.12  0.5 0.26 0.6 0.9 \n\n") | {"set/labels/empty.txt": "", "README.txt": "Hello"},
    *(yolo("1 0 0.2 0.25 0.2 0.25 0.8" + tail) for tail in ("", " 0.91", " 12", " 0.91 12")),
    *(yolo(LINE + tail) for tail in (" 7", " 1", " 0.91 7", " 0.91 1", " 0.1 0.3 2 0 0 0 0.2 0.7 1")),
    yolo(LINE + " 0.1 0.3 0.2 0.7 0.9", **{"set/cats.yml": "kpt_shape: [2, 2]\nnames: [dog, 猫]"}),
    yolo(LINE, **{"config/pets.yaml": "names:\n  0: no\n  1: 猫\n", "runs/args.yaml": "task: detect"}),
    yolo(LINE, **{"set/notes.json": '{"categories": [{"id": 1, "name": "猫"}], "info": {}}'}),
    yolo(LINE, **{"set/obj.names": "dog\n猫".encode("utf-16"), "set/obj.data": "classes = 2"}),
    yolo(LINE, **{"set/classes.txt": "狗\r\n猫\r\n".encode("gbk")}),
    {"images/été 1.png": PICTURE, "labels/%C3%A9t%C3%A9%201.txt": LINE, "classes.txt": "dog\n猫"},
]


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("files", TWINS, ids=range(len(TWINS)))
def test_untidy_labels_read_as_their_clean_twin(zipped, files, windows):
    if windows:
        files = {
            name: "\ufeff" + text.replace("\n", "\r\n") if isinstance(text, str) else text
            for name, text in files.items()
        }
        files |= {"__MACOSX/._a.json": b"\0\5", ".DS_Store": b"\0", "Thumbs.db": b"\0"}
    dataset = reading.in_pixels(reading.read([zipped(files)]))
    assert boxes_of(dataset) == [("猫", BOX)]
    assert (len(dataset.images), [note for note in dataset.notes if "skipped" in note]) == (1, [])


def test_a_folder_reads_as_its_zip(tmp_path, saved):
    (tmp_path / "labels").mkdir()
    saved(LINE, "labels/a.txt"), saved(PICTURE, "a.png"), saved("dog\n猫", "classes.txt")
    assert boxes_of(reading.read([tmp_path])) == [("猫", BOX)]


def test_yolo_without_sizes_is_not_guessed(saved):
    path = saved(LINE, "a.txt")
    with pytest.raises(LabError, match="how large their pictures are"):
        reading.in_pixels(reading.read([path]))
    assert boxes_of(reading.read([path], reading.parse_size("200 × 100"))) == [("class 1", BOX)]


def test_scores_are_kept(saved):
    lines = saved(f"{LINE} 0.25\n1 0 0.2 0.25 0.2 0.25 0.8 0.5 3", "a.txt")
    assert [each.score for each in reading.read([lines]).annotations()] == [0.25, 0.5]


def test_results_find_their_pictures_by_number(zipped):
    results = '[{"image_id": 139, "category_id": 3, "bbox": [0, 20, 50, 60], "score": 0.5}]'
    (image,) = reading.read([zipped({"000000000139.png": PICTURE, "results.json": results})]).images
    assert (image.id, image.file, image.size, image.annotations[0].score) == (139, "000000000139.png", (200, 100), 0.5)


def test_true_labels_win_over_predictions_beside_them(zipped):
    dataset = reading.read([zipped(yolo(LINE) | {"set/predictions/a.txt": "0 .5 .5 .1 .1 0.7"})])
    assert boxes_of(dataset) == [("猫", BOX)]


def test_each_folder_has_its_own_class_list_and_pictures(zipped):
    files = {}
    for day, names, size in (("monday", "cat\ndog", (200, 100)), ("tuesday", "dog\ncat", (400, 200))):
        files |= {f"{day}/classes.txt": names, f"{day}/a.png": PICTURE.resize(size), f"{day}/a.txt": "0" + LINE[1:]}
    dataset = reading.read([zipped(files)])
    assert boxes_of(dataset) == [("cat", BOX), ("dog", (0, 40, 100, 160))]
    assert [each.class_id for each in dataset.annotations()] == [0, 1]


def test_class_lists_that_disagree_are_not_guessed_between(zipped):
    with pytest.raises(LabError, match="name the classes differently"):
        reading.read([zipped(yolo(LINE) | {"set/data.yaml": "names: [猫, dog]"})])


@pytest.mark.parametrize(
    "files",
    [
        {
            f"{kind}/{split}/1{end}": each
            for split in ("train", "valid")
            for kind, end, each in (("images", ".png", PICTURE), ("labels", ".txt", LINE))
        },
        {"train/labels/1.txt": LINE, "val/labels/1.txt": LINE},
        {"obj/1.txt": LINE, "obj/2.txt": LINE, "train.txt": "data/obj/1.png", "val.txt": "data/obj/2.png"},
        {"labels/x/1.txt": LINE, "labels/y/1.txt": LINE, "d.yaml": "train: images/x\nval: [images/y]\nnames: [a, b]"},
        {
            "annotations/instances_train2017.json": coco({"bbox": BOX}),
            "annotations/instances_val2017.json": coco({"bbox": BOX}),
        },
        {
            "Annotations/1.xml": voc(),
            "Annotations/2.xml": voc(),
            "ImageSets/Main/train.txt": "1",
            "ImageSets/Main/val.txt": "2",
            "ImageSets/Main/trainval.txt": "1\n2",
            "ImageSets/Main/cat_val.txt": "1 -1",
        },
    ],
)
def test_splits(zipped, files):
    dataset = reading.read([zipped(files)])
    assert (dataset.split_counts(), len(boxes_of(dataset))) == ({"train": 1, "val": 1}, 2)
    assert not [note for note in dataset.notes if "skipped" in note]


def test_a_picture_in_several_formats_counts_once(zipped):
    dataset = reading.read([zipped(yolo(LINE) | {"a.xml": voc(), "all.json": coco({"bbox": [0, 20, 50, 60]})})])
    assert (dataset.formats, boxes_of(dataset), dataset.classes) == (("COCO",), [("猫", BOX)], {3: "猫"})


def test_brush_masks_are_objects_and_real_crowds_are_not(saved):
    polygon, brush = {"bbox": [0, 0, 9, 9]}, {"bbox": [0, 20, 50, 60], "segmentation": RUNS, "iscrowd": 1}
    by_cvat = reading.read([saved(coco(polygon, brush | {"attributes": {"occluded": False}}), "a.json")])
    real = reading.read([saved(coco(polygon, brush), "b.json")])
    assert (by_cvat.class_counts(), real.class_counts(), len(real.images[0].annotations)) == ({"猫": 2}, {"猫": 1}, 2)
    assert masks.to_pixels(by_cvat.images[0].objects[1].mask, (200, 100)).sum() == 50 * 60


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("segmentation", [RUNS, [[0, 20, 50, 20, 50, 80, 0, 80]]], ids=["runs", "polygon"])
def test_labels_on_the_stored_pixels_turn_with_the_photo(saved, orientation, segmentation):
    stored, exif = PICTURE.copy(), Image.Exif()
    stored.paste("white", BOX)
    exif[0x0112] = orientation
    picture = open_picture(saved(stored, "a.png", exif=exif))
    labels = saved(coco({"bbox": [0, 20, 50, 60], "segmentation": segmentation}), "a.json")
    for dataset in (reading.read([labels, picture.path]), matching.for_picture(reading.read([labels]), picture)):
        (annotation,) = dataset.annotations()
        assert annotation.box == picture.rgb().getbbox()
        assert (masks.to_pixels(annotation.mask, picture.size) == (np.asarray(picture.rgb())[..., 0] > 0)).all()
        assert "turned" in dataset.notes[0]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("b.json", "{", "cut short"),
        ("b.json", '{\n"images": [1,,]}', "line 2"),
        ("b.json", "[]", "not a COCO"),
        ("b.json", "[" * 10**6 + "]" * 10**6, "nested too deeply"),
        ("b.json", coco({"bbox": "wide"}), "Entry 1 of its “annotations” has the wrong kind of value in “bbox”"),
        ("b.json", '{"images": [{}]}', "lacks “id”"),
        ("b.json", '{"images": [], "annotations": [{"image_id": 1, "caption": "A cat"}]}', "captions"),
        ("b.json", labelme({"points": 3}), "pairs of numbers"),
        ("b.xml", "<a", "not valid XML"),
        ("b.xml", voc("1,5"), "decimal point"),
        ("b.xml", "<annotations><track/></annotations>", "CVAT for images"),
        ("b.txt", "0 0,5 0,5 0,1 0,1", "Line 1"),
        ("b.txt", "0 10 10 50 50", "fractions"),
        ("b.yaml", "names: " + "[" * 3000 + "]" * 3000, "nested too deeply"),
        ("b.yaml", "names: [a\nb: c", "not valid YAML"),
        ("b.yaml", "names: [[a]]", "should list the classes"),
        ("b.csv", "a.png,0,0,9,9,cat", "header"),
        ("b.csv", 'file,x1,y1,x2,y2\na,0,0,"1,200",9', "decimals or thousands"),
        ("b.csv", "file,x1,y1,x2,y2\na,0,0,,9", "Line 2 lacks"),
        ("b.csv", "file;x1;y1;x2;y2\na;0,5;0;1.200;9", "decimals or thousands"),
        ("b.rar", "Rar!", "unpack it"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_and_skipped(saved, name, text, cause):
    bad = saved(text, name)
    dataset = reading.read([saved(voc(), "a.xml"), bad], (200, 100))
    assert len(dataset.images) == 1
    assert name in dataset.notes[0]
    with pytest.raises(LabError, match=cause):
        reading.read_labels([bad], (200, 100))


@pytest.mark.parametrize("seed", range(len(TWINS)))
def test_damaged_files_get_our_own_words(zipped, tmp_path, seed):
    """Any value may be swapped for one of another kind. Nothing but a `LabError` may come of it."""
    random, odd = np.random.default_rng(seed), ["null", '""', "[]", "{}", "1e999", "-1", '"x"', "[[]]", "9" * 30, "nan"]
    for _ in range(30):
        files = dict(TWINS[seed])
        for name, text in files.items():
            if isinstance(text, str) and (values := list(re.finditer(r'[\d.]+|\[[^][]*\]|"[^"]*"', text))):
                value = values[random.integers(len(values))]
                files[name] = text[: value.start()] + random.choice(odd) + text[value.end() :]
        with contextlib.suppress(LabError):
            dataset = reading.in_pixels(reading.read_labels([zipped(files)]))
            assert all(each.box[0] < each.box[2] < 1e99 for each in dataset.annotations())
            assert json.loads(writing.save(dataset, "coco", tmp_path).read_bytes())["images"]


def test_labels_of_another_picture(saved):
    dataset, upright = reading.read([saved(voc(), "a.xml")]), Image.new("RGB", (100, 200))
    with pytest.raises(matching.OtherPictureError, match="name another picture, “a”"):
        matching.for_picture(dataset, other := open_picture(saved(PICTURE, "b.png")))
    assert boxes_of(matching.for_picture(dataset, other, whatever_its_name=True)) == [("猫", BOX)]
    with pytest.raises(LabError, match="200x100, and this one is 100x200"):
        matching.for_picture(dataset, open_picture(saved(upright, "a.png")))


@pytest.mark.parametrize("name", ["My Cat.txt", "1a2b3c4d-my%20cat.txt", "my cat_jpg.rf.0123abcd.txt"])
def test_a_picture_is_found_under_the_names_that_tools_give_it(saved, name):
    dataset = reading.read([saved(LINE, name), saved("0 .5 .5 .1 .1", "other.txt")])
    assert boxes_of(matching.for_picture(dataset, open_picture(saved(PICTURE, "my cat.png")))) == [("class 1", BOX)]
