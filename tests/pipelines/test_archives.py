import zipfile

import pytest

from pipelines import limits
from pipelines.errors import LabError
from pipelines.uploads import archives, kinds
from pipelines.uploads.notes import Notes


@pytest.mark.parametrize(
    ("limit", "cause"), [("ARCHIVE_FILES", "files"), ("UNPACKED_BYTES", "unpacks"), ("ARCHIVE_BYTES", "over the limit")]
)
def test_limits(zipped, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(LabError, match=cause):
        archives.members([zipped({"a": "aa", "b": "bb"})], Notes())


def test_paths(zipped, saved):
    path = zipped({"../../escape.txt": "", "windows\\a.txt": "", "./b.txt": ""})
    assert list(map(str, archives.members([path], Notes()))) == ["b.txt", "windows/a.txt"]
    with pytest.raises(LabError, match="cut short"):
        archives.members([saved(path.read_bytes()[:60], "cut.zip")], Notes())


@pytest.mark.parametrize(
    ("names", "encoding"),
    [(["猫", "été"], "utf-8"), (["狗", "猫"], "gbk"), (["кошки", "собаки"], "cp866"), (["とり", "表示"], "cp932")],
)
def test_names_that_state_no_encoding(zipped, names, encoding):
    stand_ins = {letter * len(name.encode(encoding)): name for letter, name in zip("XY", names, strict=True)}
    path = zipped({f"{stand_in}/{number}.jpg": "" for stand_in in stand_ins for number in range(3)})
    for stand_in, name in stand_ins.items():
        path.write_bytes(path.read_bytes().replace(f"{stand_in}/".encode(), f"{name}/".encode(encoding)))
    assert not zipfile.ZipFile(path).infolist()[0].flag_bits & 0x800
    notes = Notes()
    assert {member.folders[0] for member in archives.members([path], notes)} == set(names)
    assert ("encoding" in str(notes.lines())) == (encoding != "utf-8")


def test_many_files_with_one_fault_make_one_note():
    notes = Notes()
    for number in range(2000):
        notes.skip(f"{number}.txt", "It is odd.")
    assert notes.lines() == ("2,000 files were skipped (“0.txt”, “1.txt”, “2.txt”, …). It is odd.",)


@pytest.mark.parametrize(
    ("names", "kind"),
    [
        ("set/cats/1.jpg set/dogs/1.jpg set/README.txt", "classes"),
        ("train/cats/1.jpg train/dogs/1.jpg val/cats/2.jpg", "classes"),
        ("train/1.jpg val/2.jpg", "pictures"),
        ("monday/1.jpg monday/1.txt tuesday/2.jpg tuesday/2.txt", "labelled"),
        ("JPEGImages/1.jpg SegmentationClass/1.png", "pictures"),
        ("labels/1.txt classes.txt", "labels"),
    ],
)
def test_what_a_zip_is_for(zipped, names, kind):
    assert kinds.of(archives.under_name(zipped(dict.fromkeys(names.split(), "x")), "a.zip")) == kind
