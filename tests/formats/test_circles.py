import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simfw import InputError
from simfw.formats.circles import Circle, read_circles

EXPECTED = [Circle("liver", 120.5, 80, 50, "liver.png"), Circle("liver_2", 200, 90, 46, "liver.png")]


def read(folder, text):
    (folder / "regions.csv").write_bytes(text.encode())
    return read_circles(folder / "regions.csv")


@pytest.mark.parametrize(
    "text",
    [
        "file,x,y,radius\nliver.png,120.5,80,50\nliver.png,200,90,46\n",
        "\ufeffMy regions;;;\r\n\r\nFile;X (px);Y (px);Radius\r\nliver.png;120,5;80;50\r\n;;;\r\nliver.png;200;90;46",
        'r,centre_y,centre_x,note,Image\n50,80,120.5,"a; b | c",liver.png\n46,90,200,"d; e",liver.png\n',
        'file,x,y,radius,note\nliver.png,120.5,80,50,"two\nlines"\nliver.png,200,90,46,12" probe\n',
        "File name\tCenter X\tCenter Y\tDiameter [pixels]\nliver.png\t120.5\t80\t100\nliver.png\t200\t90\t92\n",
        "# in pixels\nname  x  y  radius\nliver.png  120.5  80  50\nliver.png  200  90  46\n",
        '"file", "x", "y", "radius",\n"liver.png", "120.5", 80, 50,\n"liver.png", 2.0E+02, 90, 46,\n',
    ],
)
def test_spellings(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


def test_optional_columns(tmp_path):
    text = "name,x,y,radius,frame,label,apex x,apex y,synthesizability\nwall,1,2,3,4,5,6,-7,good\n,1,2,3\n"
    assert read(tmp_path, text) == [Circle("wall", 1, 2, 3, "", 4, "5", "good", (6, -7)), Circle("region", 1, 2, 3)]


@given(names=st.lists(st.text("aA2_-./\\:é=<$ ") | st.sampled_from(["..", "CON", "a_2"]), min_size=1, max_size=8))
def test_names_are_safe_and_unique(tmp_path_factory, names):
    regions = read(tmp_path_factory.getbasetemp(), "x,y,radius,name\n" + "".join(f"1,2,3,{name}\n" for name in names))
    assert len({region.name.lower() for region in regions} - {"con"}) == len(names)
    assert all(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", region.name) for region in regions)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.png,1,2,3\n", "no header"),
        ("x,y\n1,2\n", "radius or diameter"),
        ("x,y,radius,cx\n1,2,3,4\n", "x twice"),
        ("x (mm),y (mm),radius\n1,2,3\n", "in pixels"),
        ("x,y,radius\n1,2,3\n1,,3\n", "line 3: '' is not a number"),
        ("x,y,radius\n1,5,2,3\n", "line 2 has 4 values"),
        ("x,y,radius\n1,2,-3\n", "line 2: the radius must be above 0"),
        ("x,y,radius,frame\n1,2,3,-1\n", "line 2: the frame"),
        ("x,y,radius\n", "no rows"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
