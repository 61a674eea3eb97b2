import pytest

from pipelines.errors import LabError
from pipelines.labels.drawn import read_boxes


@pytest.mark.parametrize(
    "text", ["{", "[1]", "[[1,2,3]]", "[[5,5,1,9]]", "[[0,0,NaN,1]]", "[[300,0,400,9]]", '{"a":1}']
)
def test_bad_drawn_boxes(text):
    with pytest.raises(LabError, match="x1"):
        read_boxes(text, (200, 100))
