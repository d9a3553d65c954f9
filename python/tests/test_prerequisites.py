"""A build from source that lacks something stops while it is configured, and says what to do."""

import pytest

from installation import CHECKOUT, run


@pytest.mark.parametrize(
    ("hidden", "missing"),
    [
        ("PROGRAM", "clang++-22"),
        ("INCLUDE", "curl/curl.h"),
        ("LIBRARY", "libhiredis.a"),
        ("PACKAGE", "the CMake package LLVM"),
    ],
)
def test_what_is_missing_is_named_with_the_packages_to_install(tmp_path, hidden, missing):
    search = f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", f"-DCMAKE_FIND_ROOT_PATH_MODE_{hidden}=ONLY"
    result = run("cmake", "-S", CHECKOUT, "-B", tmp_path, "-G", "Ninja", *search)
    assert result.returncode != 0
    first_error = result.stdout.split("CMake Error")[1]
    assert f"since {missing} was not found" in first_error
    assert "sudo apt-get install clang-22 " in first_error and "libmlir-22-dev" in first_error
