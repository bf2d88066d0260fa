import numpy as np
import pytest
from scipy.io import savemat

import simfw

POSITIONS, AMPLITUDES = np.array([[1.5, 0, 20], [-2.25, 0.5, 30]]) * 1e-3, np.array([1, -0.5])


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z,amplitude\n0.0015,0,0.02,1\n-0.00225,5e-4,0.03,-0.5\n",
        "0.0015 0 0.02 1\n  -0.00225  0.0005 0.03 -0.5",
        "\ufeffMy phantom;;;\r\n;;;\r\nX (mm);Y (mm);Z (mm);Amplitude\r\n1,5;0;20;1\r\n−2,25;0,5;30;-0,5\r\n;;;\r\n",
        '"amp","note","z_mm","x [cm]","y/µm",\n"1","a, b","20","0,15","0",\n"-0,5","","30","-0,225","500",\n',
        "# x y z a\n0.0015 0 0.02 1\n# a comment\n-0.00225 0.0005 0.03 -0.5\n",
        "x\ty\tz\tamplitude\n0,0015\t0\t0,02\t1\n-0,00225\t0,0005\t0,03\t-0,5\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    cloud = simfw.read_scatterers(tmp_path / "a.csv")
    np.testing.assert_allclose(cloud.positions, POSITIONS)
    np.testing.assert_allclose(cloud.amplitudes, AMPLITUDES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;y;z;a\n0;0;0.02;1,234\n", "one decimal mark"),
        ("x,y,z,a\n0,0,0.02,1\n0,,0.02,1\n", "line 3: '' is not a number"),
        ("x,y,z,a\n0,0,0,02,1\n", "line 2 has 5 values"),
        ("x,y,z,a\n#DIV/0!,0,0.02,1\n0,0,0.02,1\n", "line 2: '#DIV/0!' is not a number"),
        ("0,0.02,1\n", "neither a header"),
        ("x,y,z,strength\n0,0,0.02,5\n", "'strength', but no amplitude"),
        ("x (in),y,z,a\n0,0,0.02,5\n", "the unit is not"),
        ("x,y,z,a\n0,0,20,5\n", "in metres"),
        ("", "empty"),
    ],
)
def test_ambiguous_tables_are_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(simfw.InputError, match=message):
        simfw.read_scatterers(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["a.npz", "a.mat"])
def test_array_files(tmp_path, name):
    arrays, file = (
        {"phantom_positions": POSITIONS.T * 1e3, "phantom_amplitudes": AMPLITUDES[:, None], "fs": 1e8},
        tmp_path / name,
    )
    np.savez(file, **arrays) if name == "a.npz" else savemat(file, arrays)
    cloud = simfw.read_scatterers(file, unit="mm")
    np.testing.assert_allclose(cloud.positions, POSITIONS)
    np.testing.assert_allclose(cloud.amplitudes, AMPLITUDES)
    for length in (0, 60, 200):
        file.write_bytes(file.read_bytes()[:length] or b"x")
        with pytest.raises(simfw.InputError, match=name):
            simfw.read_scatterers(file)
