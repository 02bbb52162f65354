import pytest
from hypothesis import given
from hypothesis import strategies as st

from temporalbone.errors import UserError
from temporalbone.operations.cochlear_implant import arrays
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter

MINE = """["<b>Mine é"]
shape = "straight"
length_mm = 26
contacts = 12
spacing_mm = 2.0
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "users_folder", lambda: tmp_path)
    return tmp_path / "arrays.toml"


def test_the_users_file_adds_and_replaces_arrays_however_it_was_saved(own):
    shipped = arrays.known_arrays()
    own.write_text(MINE + MINE.replace("<b>Mine é", "FLEX28"), "utf-8-sig", newline="\r\n")
    found = arrays.known_arrays()
    assert list(found) == [*shipped, "<b>Mine é"]
    assert (len(shipped), shipped["FLEX28"].length_mm, found["FLEX28"].length_mm) == (9, 28, 26)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("26", "260", "Mine é: length_mm: it should be less than or equal to 40"),
        ("2.0", "nan", "spacing_mm"),
        ("12", "12.5", "contacts: it should be a valid integer"),
        ("2.0", "3", "shorter than its row"),
        ("straight", "pre-curved", "nominal_deg"),
        ("contacts", "contact", "contact: there is no such setting"),
        ("2.0", "2,0", "not TOML"),
    ],
)
def test_a_fault_is_named_before_any_scan_is_read(own, old, new, cause):
    own.write_text(MINE.replace(old, new), "utf-8")
    with pytest.raises(UserError, match=cause):
        Segmenter(Options(plan=True))


@given(st.integers(0, len(MINE)), st.binary(max_size=4))
def test_a_damaged_file_gives_sound_arrays_or_a_message(tmp_path_factory, place, junk):
    path = tmp_path_factory.mktemp("arrays") / "arrays.toml"
    path.write_bytes(MINE.encode()[:place] + junk + MINE.encode()[place + 1 :])
    try:
        found = arrays.read_arrays(path)
    except UserError as error:
        found = {}
        assert "arrays.toml" in str(error)
    assert all(each.spacing_mm * (each.contacts - 1) <= each.length_mm <= 40 for each in found.values())
