"""tilec has the public names of the cuTile that pip installs, with their parameters."""

import sys
from importlib import metadata

import pytest

import processes
from tilec._dropin.packages import CUTILE_VERSION

# Gives each name's parameters, or None if it has no signature.
SURVEY = """
    import enum, importlib, inspect, json

    def list_parameters(value):
        try:
            parameters = inspect.signature(value).parameters.values()
        except (TypeError, ValueError):
            return None
        if any(p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL) for p in parameters):
            return None
        parameters = [p for p in parameters if p.name != "self"]
        return ["_" if p.kind == p.POSITIONAL_ONLY else p.name for p in parameters]

    names = {}
    for path in ("cuda.tile", "cuda.tile.compilation", "cuda.tile.tune", "cuda.tile.jax"):
        module = importlib.import_module(path)
        for name in module.__all__:
            value = getattr(module, name)
            is_class = inspect.isclass(value)
            is_made = not is_class or path != "cuda.tile"
            names[f"{path}.{name}"] = list_parameters(value) if is_made else None
            if is_class and not issubclass(value, BaseException):
                for member in [*dir(value), *getattr(value, "__annotations__", ())]:
                    if not member.startswith("_"):
                        found = getattr(value, member, None)
                        names[f"{path}.{name}.{member}"] = list_parameters(found)
    print(json.dumps(names))
"""


@pytest.mark.skipif(sys.version_info < (3, 11), reason="cuTile needs Python 3.11")
def test_every_public_name_of_cutile_is_there(tmp_path):
    assert metadata.version("cuda-tile") == CUTILE_VERSION
    script = processes.write(tmp_path / "survey.py", SURVEY)
    theirs, ours = processes.run(script)[0], processes.run(script, "-m", "tilec")[0]
    assert "cuda.tile.Array.from_foreign" in theirs and "cuda.tile.sort" not in theirs
    assert theirs.keys() - ours.keys() == set()
    different = {
        name: (wanted, ours[name])
        for name, wanted in theirs.items()
        if wanted and ours[name] is not None and ours[name][: len(wanted)] != wanted
    }
    assert different == {}
