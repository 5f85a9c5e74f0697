from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchforge.compat.combination import Combination, read_value
from matchforge.compat.gpu import why_not_runnable
from matchforge.compat.rules import violations
from matchforge.errors import UsageError
from matchforge.versions import parse_arch


@pytest.mark.parametrize(
    ("key", "plain", "others"),
    [
        ("cuda", "12.4", ["v12.4", "cu124", "cuda-12-4", "CUDA 12.4", "12040", " 12.4.x "]),
        ("cuda", "12.4.1", ["12.4 Update 1"]),
        ("cuda", "9.2", ["cu92"]),
        ("cudnn", "8.9.7", ["8907", "v8.9.7"]),
        ("cudnn", "9.1.0", ["90100"]),
        (
            "msvc",
            "14.40",
            ["19.40", "1940", "17.10", "14.40.33807", "19.40.33811", "VS 2022 17.10.1", "194033811"],
        ),
        ("msvc", "VS2019", ["v142", "2019", "16", "Visual Studio 16 2019", "vs2019_x64", "14.2"]),
        ("msvc", "14.0", ["VS2015", "2015 Update 3", "v140", "1900", "19.00"]),
        ("python", "3.10", ["cp310", "py3.10", "310"]),
        ("gcc", "11.4.0", ["11.4.0-1ubuntu1", "gcc-11.4.0"]),
        ("driver", "551.61", ["31.0.15.5161"]),
    ],
)
def test_versions_as_people_write_them(key, plain, others):
    for text in others:
        assert read_value(key, text).readings == read_value(key, plain).readings, text


def test_architectures():
    assert parse_arch("90+PTX;sm_86 8.6, 9.0") == ("8.6", "9.0+PTX")
    assert parse_arch("120f,sm_90a,100-real,compute_75") == ("7.5+PTX", "9.0a", "10.0", "12.0f")
    assert parse_arch("") == ()
    for wrong in ("12", "ampere", "8.6a", "8.60", "8.6;rm"):
        with pytest.raises(UsageError):
            parse_arch(wrong)


@given(
    st.lists(
        st.builds(
            "{}{}{}{}".format, *map(st.sampled_from, (["", "sm_"], range(90, 122), ["", "a"], ["", "+PTX"]))
        ),
        max_size=4,
    )
)
def test_normalised_architectures_stay_as_they_are(names):
    once = parse_arch(",".join(names))
    assert parse_arch(" ".join(reversed(once))) == once


@given(st.text(max_size=12) | st.text("0123456789.vcux+-", max_size=12))
def test_any_text_is_read_or_is_bad_input(text):
    for key in (
        "os",
        "target_version",
        "cuda",
        "cudnn",
        "tensorrt",
        "msvc",
        "gcc",
        "driver",
        "python",
        "torch",
    ):
        with suppress(UsageError):
            found = violations(Combination(**{"target": "onnxruntime", "cuda": "12.4", key: text}))
            assert all(clash.reason for clash in found)


@pytest.mark.parametrize(
    ("cuda", "sass", "ptx", "driver", "gpu", "reason"),
    [
        (None, "", "", None, None, None),
        ("12.8", "8.0", "", "525.60.13", "8.9", None),  # minor-version compatibility, within a GPU major
        ("12.8", "8.6", "", "570.26", "8.0", "no code"),
        ("12.8", "8.0", "", "570.26", "9.0", "no code"),
        ("12.8", "8.0", "8.0", "570.26", "9.0", None),
        ("12.8", "8.0", "8.0", "550.54.15", "9.0", "PTX from CUDA 12.8 needs driver 570.26"),
        ("12.8", "9.0a", "9.0a", "570.26", "9.0", None),
        ("12.8", "9.0a", "9.0a", "570.26", "12.0", "no code"),
        ("12.9", "10.0a", "", "580.65.06", "10.3", "no code"),
        ("12.9", "10.0f", "", "580.65.06", "10.3", None),
        ("13.0", "9.0", "", "575.57.08", "9.0", "needs driver 580"),
        ("14.0", "9.0", "", "575.57.08", "9.0", "needs driver"),
        ("10.0", "7.5", "", "580.65.06", "7.5", None),
        ("12.8", "", "", "570.26", "7.5", None),
        ("12.8", "9.0", "", None, None, "no NVIDIA driver"),
    ],
)
def test_why_not_runnable(cuda, sass, ptx, driver, gpu, reason):
    found = why_not_runnable(
        os="linux", cuda=cuda, sass=sass.split(), ptx=ptx.split(), driver=driver, gpu_arch=gpu
    )
    assert reason in found if reason else found is None
