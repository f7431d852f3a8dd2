import re

import numpy as np
import pytest

from eyehand_core.errors import InputError
from eyehand_core.images import decode_image, to_grey
from eyehand_core.sheets import Sheet


def test_a_shape_is_printed_at_its_size_and_place():
    sheet = Sheet.fitting("A $ title < & $", 0.1, 0.1)
    sheet.cells(0.03, 0.05, 0.02, [[1, 1, 1], [0, 0, 1]])
    rows, columns = np.nonzero(to_grey(decode_image(sheet.render("png", 2000)))[:500] < 128)
    box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / 2000
    np.testing.assert_allclose(box, [0.03, 0.05, 0.09, 0.09], atol=0.0005)


def test_a_wide_drawing_turns_the_pdf_page_on_its_side():
    page = Sheet.fitting("", 0.25, 0.1, "A4").render("pdf")
    points = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+)", page).groups()
    assert [float(side) * 25.4 / 72 for side in points] == pytest.approx([297, 210], abs=0.01)


def test_what_cannot_be_printed_is_refused(tmp_path):
    with pytest.raises(InputError, match="300 x 100 mm does not fit"):
        Sheet.fitting("", 0.3, 0.1)
    with pytest.raises(InputError, match="saved as"):
        Sheet.fitting("", 0.1, 0.1).save(tmp_path / "sheet.doc")
    assert not list(tmp_path.iterdir())
