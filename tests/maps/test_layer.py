import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso
from isolume.core.layer import Changes

SHAPE = 40, 70
slices = st.builds(
    slice, *[st.none() | st.integers(-80, 80)] * 2, st.sampled_from([None, 2, -1, 17])
)
indices = st.integers(-40, 39)
keys = st.one_of(
    slices,
    indices,
    st.tuples(slices | indices, slices | indices),
    st.tuples(st.lists(indices, min_size=1, max_size=4), slices | indices),
    st.integers(0, 99).map(lambda seed: np.random.default_rng(seed).random(SHAPE) < 0.002),
)


@pytest.fixture
def map():
    return iso.World(*SHAPE[::-1]).map


def regions_of(mask):
    regions = np.zeros((3, 5), bool)
    regions[tuple(np.argwhere(mask).T // 16)] = True
    return regions


@given(keys)
def test_a_write_acts_as_in_numpy_and_marks_just_its_regions(key):
    layer, expected = iso.World(*SHAPE[::-1]).map.height, np.zeros(SHAPE)
    changes = Changes(layer.store)
    changes.take()
    layer[key] += 1
    expected[key] += 1
    assert np.array_equal(layer, expected)
    changed = changes.take()
    assert np.array_equal(regions_of(expected), np.zeros((3, 5)) if changed is None else changed)


@pytest.mark.parametrize(
    "write",
    [
        "m.height[20][33] = 2",
        "row = m.height[20, 32:35]; row += 2",
        "m.height[16:32, 32:48].fill(2)",
        "np.add(m.height[20, 33:34], 2, out=m.height[20, 33:34])",
        "np.add.at(m.height[20:21, 32:40], (0, 1), 2)",
    ],
)
def test_writes_through_views_are_seen(map, write):
    exec(write, {"m": map, "np": np})
    assert map.height[20, 33] == 2
    assert np.argwhere(map.height.store.versions).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    "write",
    [
        "m.height.T[0] = 1",
        "m.height.flat[0] = 1",
        "m.height.reshape(-1)[0] = 1",
        "np.asarray(m.height)[0] = 1",
        "np.copyto(m.height, 1)",
        "np.putmask(m.height, m.height == 0, 1)",
        "m.height.flags.writeable = True",
        "view = m.height.T; view += 1",
    ],
)
def test_a_write_that_would_go_unseen_raises(map, write):
    with pytest.raises((iso.Error, ValueError)):
        exec(write, {"m": map, "np": np})
    assert not map.height.any()


def test_assigning_the_attribute_fills_the_layer(map):
    layer = map.height
    map.height = np.ones(SHAPE)
    map.height += 1
    assert map.height is layer
    assert (layer == 2).all()


def test_a_copy_is_the_callers_own(map):
    copy = map.height.copy()
    copy[0] = 5
    copy += 1
    assert copy[0, 0] == 6
    assert not map.height.any()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("light", 1.5, "light runs from -1"),
        ("height", np.nan, "got nan"),
        ("wall", -1, "wall runs from 0 to 100"),
        ("ground", 99, "art.texture"),
        ("ground", "grass", "must be numbers"),
        ("rotation", 1.5, "fraction"),
        ("fluid", 9, "art.fluid"),
        ("height", np.ones(3), "do not fit"),
    ],
)
def test_bad_values_are_refused_and_nothing_is_written(map, name, value, cause):
    layer = getattr(map, name)
    before = np.array(layer)
    with pytest.raises(iso.Error, match=cause):
        layer[:] = value
    assert np.array_equal(layer, before)


def test_a_sum_past_the_range_is_refused(map):
    map.light[0, 0] = 1
    with pytest.raises(iso.Error, match="light runs"):
        map.light[0] += 0.5
    assert map.light[0, 1] == 0


def test_an_index_off_the_map_is_an_error(map):
    with pytest.raises(iso.Error, match=r"\[y, x\]"):
        map.wall[40, 0] = 1


@pytest.mark.parametrize("size", [(0, 5), (5, 4097), (2.5, 3), ("a", 1)])
def test_a_bad_size_is_refused(size):
    with pytest.raises(iso.Error, match="width and height"):
        iso.World(*size)
