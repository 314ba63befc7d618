import numpy as np
import pytest
from scipy import ndimage

from patchwright.augment.feed import Feed
from patchwright.augment.geometry import crop_into, flip_and_turn
from patchwright.augment.mosaic import mosaic
from patchwright.augment.paste import choose_components, number_components, paste
from patchwright.augment.radiometry import jitter_colour
from patchwright.augment.sample import Sample
from patchwright.augment.spec import AugmentSpec


def blobs(seed, size=64, bands=3, dtype="uint8"):
    """Every band shows the mask: 40 for background, 140 for class 1 and 240 for class 2."""
    rng = np.random.default_rng(seed)
    mask = np.zeros((size, size), np.uint8)
    for x, y in rng.integers(0, size - 10, (8, 2)):
        mask[y : y + 10, x : x + 10] = rng.integers(1, 3)
    image = np.repeat((40 + 100 * mask)[..., None], bands, axis=2).astype(dtype)
    image.flags.writeable = mask.flags.writeable = False
    return Sample(image, mask)


def coordinates(size):
    return np.stack(np.meshgrid(np.arange(size), np.arange(size)), axis=-1).astype(np.float32)


@pytest.mark.parametrize(
    ("size", "bands", "dtype"), [(64, 3, "uint8"), (65, 1, "uint16"), (64, 13, "int16"), (48, 200, "float32")]
)
def test_any_band_count_and_data_type_is_kept(size, bands, dtype):
    sources = [blobs(seed, size, bands, dtype) for seed in range(6)]
    feed = Feed(sources.__getitem__, 6, AugmentSpec(p_mosaic=0.7, p_paste=0.7), (1, 2), 0)
    for position in range(30):
        sample = feed[position].sample
        assert (sample.image.shape, sample.image.dtype) == ((size, size, bands), dtype)
        for band in (0, -1):
            assert np.corrcoef(sample.image[..., band].ravel(), sample.mask.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("size", [64, 65])
def test_each_mask_pixel_comes_from_the_same_place_as_its_image_pixel(size):
    masks = np.array([blobs(seed, size).mask for seed in range(6)])
    sources = [Sample(np.dstack([coordinates(size), np.full((size, size), n, np.float32)]), masks[n]) for n in range(6)]
    feed = Feed(sources.__getitem__, 6, AugmentSpec(p_mosaic=0.7, p_paste=0.7, colour_jitter=0), (1, 2), 0)
    for position in range(60):
        sample = feed[position].sample
        x, y, source = np.rint(sample.image).astype(int).transpose(2, 0, 1)
        no_tie = (np.abs(sample.image % 1 - 0.5) > 0.04).all(axis=2)
        assert np.array_equal(sample.mask[no_tie], masks[source, y, x][no_tie])


@pytest.mark.parametrize("focus", [None, (0, 0), (63, 5), (32, 32), (10, 50)])
def test_a_crop_keeps_scale_and_focus_and_invents_nothing(focus):
    rng, angles = np.random.default_rng(0), []
    mask = np.zeros((64, 64), np.uint8)
    for _ in range(200):
        source = Sample(coordinates(64), mask, focus)
        crop_into(crop := source.blank(32), source, rng)
        xy = crop.image
        for axis in (0, 1):  # A repeated border pixel would show as a shorter step.
            assert np.allclose(np.linalg.norm(np.diff(xy, axis=axis), axis=2), 1, atol=0.05)
        if focus:
            assert np.linalg.norm(xy - focus, axis=2).min() < 0.75
        angles.append(np.abs(xy[0, -1] - xy[0, 0]).min() > 0.01)
    if focus in (None, (32, 32)):
        assert np.mean(angles) == pytest.approx(0.8, abs=0.08)


def test_flips_and_turns_are_the_eight_exact_symmetries():
    rng, sample = np.random.default_rng(0), blobs(0)
    expected = {np.rot90(mask, turns).tobytes() for mask in (sample.mask, sample.mask.T) for turns in range(4)}
    assert {flip_and_turn(sample, rng).mask.tobytes() for _ in range(80)} == expected


def test_a_mosaic_holds_the_requested_sample_and_three_others():
    def flat(value):
        return Sample(np.full((64, 64, 1), value, np.uint8), np.full((64, 64), value, np.uint8))

    others = iter(map(flat, (2, 3, 4)))
    result = mosaic(flat(1), lambda: next(others), np.random.default_rng(0))
    quadrants = result.mask.reshape(2, 32, 2, 32).transpose(0, 2, 1, 3).reshape(4, -1)
    assert sorted(quadrants.min(axis=1)) == sorted(quadrants.max(axis=1)) == [1, 2, 3, 4]


@pytest.mark.parametrize(("k", "count"), [(1, 1), (3, 3), (10, 5)])
def test_up_to_k_whole_components_of_the_chosen_classes_are_taken(k, count):
    mask = np.full((64, 64), 254, np.uint8)
    for index in range(4):
        mask[2:8, 10 * index : 10 * index + 6] = 1
    mask[20:24, 20:23] = mask[24:28, 23:26] = 1  # Joined at a corner: one component of 24 px.
    mask[40:43, 40:43], mask[50:60, :10], mask[50:60, 50:60] = 1, 2, 255  # A crumb, another class, and nodata.
    chosen = choose_components(number_components(mask, [1]), k, np.random.default_rng(k))
    parts, found = ndimage.label(chosen, np.ones((3, 3)))
    assert found == count and (mask[chosen] == 1).all()
    assert set(np.bincount(parts.ravel())[1:]) <= {36, 24}


def test_pasting_follows_equation_1_and_gives_up_after_one_retry():
    target = Sample(np.full((64, 64, 3), 7, np.uint8), np.full((64, 64), 254, np.uint8))
    rng, draws = np.random.default_rng(0), []
    result = paste(target, lambda: blobs(1), [1, 2], 10, rng).result
    assert np.array_equal(result.mask != 254, (result.image != 7).all(axis=2)) and set(np.unique(result.mask)) <= {
        1,
        2,
        254,
    }
    assert paste(target, lambda: draws.append(1) or target, [1], 10, rng) is None and len(draws) == 2


def test_the_feed_keeps_its_probabilities_and_visits_each_sample_once_a_pass():
    sources = [blobs(seed) for seed in range(50)]
    feed = Feed(sources.__getitem__, 50, AugmentSpec(p_mosaic=0.3, p_paste=0.8), (1, 2), 0)
    items = [feed[position] for position in range(600)]
    assert np.mean([item.mosaicked for item in items]) == pytest.approx(0.3, abs=0.06)
    assert np.mean([item.pasted for item in items]) == pytest.approx(0.8, abs=0.06)
    assert sorted(item.index for item in items[50:100]) == list(range(50))
    assert np.array_equal(feed[77].sample.image, items[77].sample.image)


def test_touching_objects_of_two_classes_are_two_components():
    mask = np.zeros((32, 32), np.uint8)
    mask[:8, :8], mask[:8, 8:16], mask[20:, 20:], mask[20:, :8] = 1, 2, 2, 3
    numbers = number_components(mask, [1, 2])
    assert np.bincount(numbers.ravel())[1:].tolist() == [64, 64, 144] and not numbers[mask == 3].any()


def test_partners_are_recent_samples_so_a_small_cache_serves_any_data_set():
    source, loaded = blobs(0, 32), []
    feed = Feed(lambda index: loaded.append(index) or source, 100_000, AugmentSpec(p_mosaic=1, p_paste=1), (1, 2), 0)
    own = {feed[position].index for position in range(1000)}
    assert len(loaded) >= 5000 and len(set(loaded) - own) <= 128
    assert np.histogram(loaded, 4, (0, 100_000))[0].min() > 0.2 * len(loaded)


def test_jitter_suits_a_band_that_lies_far_from_zero():
    rng = np.random.default_rng(0)
    heights = Sample(rng.normal(1500, 5, (64, 64, 1)).astype(np.float32), np.zeros((64, 64), np.uint8))
    shifts = [jitter_colour(heights, 0.2, rng, np.array([5.0])).image.mean() - 1500 for _ in range(100)]
    assert 2 < np.abs(shifts).max() < 8
