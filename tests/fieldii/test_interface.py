"""What needs no outputs of Field II: its conventions, against sums written out here."""

import numpy as np
import pytest

import simfw
from simfw import fieldii as f
from simfw.acoustics.reference import error_db

FS = 100e6
BURST = np.sin(2 * np.pi * 3e6 * np.arange(101) / FS) * np.hanning(101)
POINTS = np.array([[0, 0, 12e-3], [3e-3, 1e-3, 15.2e-3], [-2e-3, 0, 21e-3]])
FAR = [0, 0, 1e3]


def driven(th):
    f.xdc_impulse(th, BURST)
    f.xdc_excitation(th, BURST)
    return th


def array(across=1, along=1):
    return driven(f.xdc_linear_array(8, 4e-4, 4e-3, 1e-4, across, along, FAR))


def from_zero(result, length=8000):
    traces, start_time = result
    assert start_time * FS == pytest.approx(round(start_time * FS))
    return np.pad(traces, ((round(start_time * FS), length), (0, 0)))[:length]


def delayed(traces, seconds):
    turns = np.outer(np.fft.rfftfreq(len(traces), 1 / FS), seconds)
    return np.fft.irfft(np.fft.rfft(traces, axis=0) * np.exp(-2j * np.pi * turns), len(traces), axis=0)


def test_there_are_45_functions():
    assert sum(callable(getattr(f, name)) and bool(getattr(f, name).__doc__) for name in f.__all__) == 45


def test_amplitude_and_time_origin_are_plain_convolutions():
    th = array()
    f.xdc_focus(th, 0, [0, 0, 15e-3])

    def convolved(*signals):
        return np.fft.irfft(
            np.prod([np.fft.rfft(s, 8000, axis=0).reshape(4001, -1) + np.zeros(3) for s in signals], 0), axis=0
        )

    h = from_zero(f.calc_h(th, POINTS))
    # h is averaged over each sample, which costs a little at 3 MHz.
    assert error_db(from_zero(f.calc_hp(th, POINTS)), convolved(h, BURST, BURST) / FS**2) < -45
    assert error_db(from_zero(f.calc_hhp(th, th, POINTS)), convolved(h, h, BURST, BURST, BURST) / FS**4) < -40


def test_small_element_has_the_area_over_2_pi_r():
    th = f.xdc_linear_array(1, 1e-4, 2e-4, 0, 1, 1, FAR)
    assert f.calc_h(th, [0, 0, 0.05])[0].sum() / FS == pytest.approx(2e-8 / (2 * np.pi * 0.05), rel=1e-5)
    assert f.calc_hp(th, [0, 0, 0.05])[0].sum() * FS == pytest.approx(2e-8 / (2 * np.pi * 0.05), rel=1e-5)


def test_all_pairs_add_up_to_channels_and_to_the_line():
    tx, rx = array(), driven(f.xdc_convex_array(3, 5e-4, 3e-3, 1e-4, 20e-3, 1, 1, FAR))
    weights, delays = np.arange(8) - 2, np.array([1e-7, -3e-7, 0])
    f.xdc_focus_times(tx, 0, np.zeros(8))
    f.xdc_apodization(tx, 0, weights)
    f.xdc_times_focus(rx, 0, delays)
    scene = tx, rx, POINTS, [[1], [-2], [3]]
    pairs = from_zero(f.calc_scat_all(*scene, 1)).reshape(-1, 8, 3)
    channels = delayed(np.einsum("str,t->sr", pairs, weights), delays)
    assert error_db(from_zero(f.calc_scat_multi(*scene)), channels) < -50
    assert error_db(from_zero(f.calc_scat(*scene))[:, 0], channels.sum(axis=1)) < -50
    few, start_time = f.calc_scat_all(*scene, 4)
    assert error_db(few, pairs.reshape(-1, 24)[round(start_time * FS) :: 4][: len(few)]) < -50


@pytest.mark.parametrize("dynamic", [False, True])
def test_zones_go_by_each_elements_own_distance(dynamic):
    """Enough scatterers for cells and virtual elements, against each one's channels, delayed and summed here."""
    random = np.random.default_rng(0)
    tx, rx = (driven(f.xdc_linear_array(32, 4e-4, 2e-3, 1e-4, 1, 1, [0, 0, 15e-3])) for _ in range(2))
    points, amplitudes = random.uniform([-3e-3, 0, 12e-3], [3e-3, 1e-3, 19e-3], (40, 3)), random.normal(size=40)
    f.xdc_focus_times(rx, 0, np.zeros(32))
    f.set_field("tolerance_db", -70)
    each = [
        from_zero(f.calc_scat_multi(tx, rx, point, amplitude))
        for point, amplitude in zip(points, amplitudes, strict=True)
    ]

    f.set_field("tolerance_db", -50)
    centers, weights, delays = f.xdc_get(rx)[23:].T, random.random((2, 32)), random.normal(0, 2e-7, (2, 32))
    f.xdc_apodization(rx, [0, 14e-3 / 1540], weights)
    f.xdc_focus_times(rx, [[0], [16e-3 / 1540]], delays)
    if dynamic:
        f.xdc_center_focus(rx, [1e-3, 0, 0])
        f.xdc_dynamic_focus(rx, 0, 0.1, 0)
    expected = 0
    for point, traces in zip(points, each, strict=True):
        r = np.linalg.norm(point - centers, axis=1)
        foci = np.array([1e-3, 0, 0]) + np.outer(r, [np.sin(0.1), 0, np.cos(0.1)])
        own = (r - np.linalg.norm(foci - centers, axis=1)) / 1540 if dynamic else np.where(r < 16e-3, *delays)
        expected += delayed(traces, own) * np.where(r < 14e-3, *weights)
    crowd = np.repeat(points, 50, axis=0), np.repeat(amplitudes, 50) / 50
    assert error_db(from_zero(f.calc_scat_multi(tx, rx, *crowd)), expected) < -50
    assert error_db(from_zero(f.calc_scat(tx, rx, *crowd))[:, 0], expected.sum(axis=1)) < -50


def test_attenuation_is_field_iis_filter_on_each_path():
    th = driven(f.xdc_linear_array(1, 2e-5, 2e-5, 0, 1, 1, FAR))
    plain = from_zero(f.calc_hp(th, POINTS))
    for option, value in {"att": 200, "Freq_att": 5e-5, "att_f0": 3e6, "USE_ATT": 1}.items():
        f.set_field(option, value)
    frequency, b = np.fft.rfftfreq(8000, 1 / FS)[:, None] + 1e-9, 5e-5 / 8.686
    per_metre = -200 / 8.686 + b * (3e6 - frequency + 2j * frequency / np.pi * (np.log(2 * np.pi * frequency) - 20))
    expected = np.fft.irfft(np.fft.rfft(plain, axis=0) * np.exp(per_metre * np.linalg.norm(POINTS, axis=1)), axis=0)
    assert error_db(from_zero(f.calc_hp(th, POINTS)), expected) < -50


def test_rectangles_triangles_and_lines_rebuild_an_array():
    th = array(2, 3)
    expected, table = from_zero(f.calc_hhp(th, th, POINTS)), f.xdc_get(th, "rect")
    assert table.shape == (26, 48)
    np.testing.assert_allclose(table[[0, 1, 2, 3, 7, 8], 7], [1, 1, 2e-4, 4e-3 / 3, -1.15e-3, -4e-3 / 3])
    centers = table[23:, ::6].T
    corners_in_a_z = table[10:22].reshape(4, 3, -1)[[0, 1, 3, 2]].reshape(12, -1)
    copies = [f.xdc_rectangles(np.vstack([table[0] + 1, corners_in_a_z, table[[4, 2, 3, 7, 8, 9]]]).T, centers, FAR)]
    f.xdc_convert(th)
    triangles = f.xdc_get(th, "tri")
    copies.append(f.xdc_triangles(np.vstack([triangles[0] + 1, triangles[6:], triangles[2]]).T, centers, FAR))
    f.xdc_line_convert(th)
    copies.append(f.xdc_lines(f.xdc_get(th, "lin").T + np.array([1, 1, 0, 0, 0, 0]), centers, FAR))
    for copy in map(driven, copies):
        assert error_db(from_zero(f.calc_hhp(copy, copy, POINTS)), expected) < -50


def test_sub_element_weights_and_delays_equal_a_multirow_array():
    th, rows = array(2, 4), driven(f.xdc_linear_multirow(8, 4e-4, 4, [1e-3] * 4, 1e-4, 0, 1, 1, FAR))
    weights, delays = np.array([0.2, 1, 0.7, 0]), np.array([0, 1e-7, 2e-7, -1e-7])
    f.ele_apodization(th, np.arange(1, 9), np.tile(np.repeat(weights, 2), (8, 1)))
    f.ele_delay(th, [[2], [3]], np.tile(np.repeat(delays, 2), (2, 1)))
    f.xdc_focus_times(th, 0, np.zeros(8))
    f.xdc_apodization(rows, 0, np.repeat(weights, 8))
    f.xdc_focus_times(rows, 0, np.outer(delays, np.isin(np.arange(1, 9), (2, 3))).ravel())
    for calculate in (f.calc_hp, f.calc_h):
        assert error_db(from_zero(calculate(th, POINTS)), from_zero(calculate(rows, POINTS))) < -50


def test_divided_bowl_keeps_its_ideal_rim():
    th = driven(f.xdc_concave(4e-3, 15e-3, 1e-3))
    whole, x = from_zero(f.calc_hp(th, POINTS)), f.xdc_get(th)[7]
    halves = []
    for weights in (x < 0, x > 0):
        f.ele_apodization(th, 1, weights)
        halves.append(from_zero(f.calc_hp(th, POINTS)))
    assert error_db(halves[0][:, 0], whole[:, 0] / 2) < -50
    assert error_db(sum(halves), whole) < -50


def test_element_waveform_replaces_the_excitation():
    th = array()
    plain = from_zero(f.calc_scat_all(th, th, POINTS, [1, 1, 1], 1)).reshape(-1, 8, 8)
    f.ele_waveform(th, 2, np.append(np.zeros(30), -3 * BURST))
    plain[:, 1] = -3 * np.roll(plain[:, 1], 30, axis=0)
    f.xdc_focus_times(th, 0, np.zeros(8))
    assert error_db(from_zero(f.calc_scat_all(th, th, POINTS, [1, 1, 1], 1)), plain.reshape(-1, 64)) < -50
    assert error_db(from_zero(f.calc_scat_multi(th, th, POINTS, [1, 1, 1])), plain.sum(axis=1)) < -50


def test_focus_delays_and_their_quantization():
    th = f.xdc_2d_array(3, 2, 3e-4, 3e-4, 1e-4, 2e-4, [[1, 0], [0, 1], [1, 1]], 1, 1, FAR)
    centers = np.array([[-4, -2.5, 0], [4, -2.5, 0], [0, 2.5, 0], [4, 2.5, 0]]) * 1e-4
    np.testing.assert_allclose(f.xdc_get(th)[23:].T, centers, atol=1e-12)
    f.xdc_center_focus(th, [1e-3, 0, 0])
    f.xdc_quantization(th, 2e-8)
    f.xdc_focus(th, 1e-6, [5e-3, 0, 3e-3])
    exact = (5e-3 - np.linalg.norm(centers - [5e-3, 0, 3e-3], axis=1)) / 1540
    np.testing.assert_allclose(f.xdc_get(th, "focus")[:, 0], [1e-6, *np.rint(exact / 2e-8) * 2e-8])


def test_focused_multirow_arrays_with_no_gaps_equal_one_row():
    row, rest = (6, 4e-4, 4e-3, 1e-4), (1, 1, FAR)
    rows = (6, 4e-4, 3, [1e-3, 2e-3, 1e-3], 1e-4, 0)
    for one, three in (
        (f.xdc_focused_array(*row, 15e-3, *rest), f.xdc_focused_multirow(*rows, 15e-3, *rest)),
        (
            f.xdc_convex_focused_array(*row, 30e-3, 15e-3, *rest),
            f.xdc_convex_focused_multirow(*rows, 30e-3, 15e-3, *rest),
        ),
    ):
        f.xdc_focus_times(driven(one), 0, np.zeros(6))
        f.xdc_focus_times(driven(three), 0, np.zeros(18))
        assert error_db(from_zero(f.calc_hp(three, POINTS)), from_zero(f.calc_hp(one, POINTS))) < -50


def test_printing(capsys):
    th = array()
    f.set_sampling(50e6)
    f.field_info()
    f.xdc_show(th)
    f.field_debug(1)
    f.calc_h(th, POINTS)
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("fs: 50000000", "apertures: 1", "-1.7500", "Weights from 0", "calc_h: 3 ×"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda th: (f.xdc_free(th), array(), f.calc_h(th, POINTS)), "calc_h: there is no aperture"),
        (lambda th: (f.field_end(), f.xdc_focus(th, 0, FAR)), "xdc_focus: there is no aperture"),
        (lambda th: f.calc_hp(th, POINTS[:2].T), r"calc_hp: points must have the shape \(n, 3\), not \(3, 2\)"),
        (lambda th: f.calc_scat(th, th, POINTS, [1, 2]), "amplitudes must be a vector of 3"),
        (lambda th: f.calc_scat(th, th, [0, 0, -1e-3], 1), "behind the probe"),
        (lambda th: f.xdc_apodization(th, 0, np.ones(7)), r"values must have the shape \(1, 8\)"),
        (lambda th: f.ele_delay(th, 0, [0]), "from 1 to 8"),
        (lambda th: f.set_field("speed", 1), "'speed' is none of c, fs"),
        (lambda th: f.set_field("fs", 100), "set_field: fs: must be between"),
        (lambda th: f.xdc_linear_array(8, 0.3, 5, 0.03, 1, 1, FAR), "xdc_linear_array: pitch: must be between"),
        (lambda th: f.xdc_lines([[1, 1, 0, 0, 0, 1], [1, 1, 1, 0, 0, 1]], [0, 0, 0], FAR), "enclose no polygon"),
        (
            lambda th: f.calc_scat_all(
                *[driven(f.xdc_2d_array(99, 99, 3e-4, 3e-4, 0, 0, np.ones((99, 99)), 1, 1, FAR))] * 2,
                POINTS,
                [1] * 3,
                1,
            ),
            "GB of memory",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(simfw.InputError, match=message):
        call(array())
