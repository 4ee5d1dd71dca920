"""From Python's values to a command's words and a spec's text."""
import datetime
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ranksweep import _core
from ranksweep._messages import InputError

Path = str | os.PathLike[str]
Spec = Path | Mapping[str, Any] | None


def encoded(word: Path) -> bytes:
    if b"\0" in (result := os.fsencode(word)):
        raise InputError(f"{os.fspath(word)!r} holds a null character, which no path or option may")
    return result


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, (os.PathLike, datetime.date)):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise InputError(f"a spec cannot hold {value!r}; give numbers, text, lists and dicts")


def _yaml(value: object) -> str:
    """JSON is YAML."""
    try:
        return json.dumps(value, ensure_ascii=False, default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(str(error)) from None


def spec_text(spec: Spec) -> bytes | None:
    """None for a path."""
    if isinstance(spec, Mapping):
        return _yaml(spec).encode(errors="replace")
    if isinstance(spec, str):
        is_text = ("\n" in spec or ": " in spec or spec.startswith("{")) and not os.path.exists(spec)
        return spec.encode(errors="replace") if is_text else None
    if spec is None or isinstance(spec, os.PathLike):
        return None
    raise InputError(f"a spec is a path, YAML text or a dict, and not {type(spec).__name__}")


def _flag_words(name: str, value: object) -> list[str]:
    flag = "--" + name.rstrip("_").replace("_", "-")
    if value is None or value is False:
        return []
    if value is True:
        return [flag]
    if isinstance(value, Mapping):
        return [f"{flag}={key}={each if isinstance(each, str) else _yaml(each)}" for key, each in value.items()]
    if isinstance(value, (list, tuple)):
        return [word for each in value for word in _flag_words(name, each)]
    return [f"{flag}={value}"] if str(value) else [flag, ""]


def command_output(command: str, spec: Spec, options: Mapping[str, object], *paths: Path) -> str:
    """What the command prints. `paths` come before the spec's."""
    text = spec_text(spec)
    if text is None and isinstance(spec, (str, os.PathLike)):
        paths = (*paths, spec)
    flags = [word for name, value in options.items() for word in _flag_words(name, value)]
    # A path must not pass for a flag.
    files = [os.path.join(".", path) if os.fspath(path).startswith("-") else path for path in paths]
    return _core.run_command([encoded(word) for word in (command, *files, *flags)], text, command == "estimate")


def command_json(command: str, spec: Spec, options: Mapping[str, object], *paths: Path) -> Any:
    if "format" in options or "emit" in options:
        raise InputError("format and emit are for the command line; launch_arguments gives a launch's arguments")
    return json.loads(command_output(command, spec, {**options, "format": "json"}, *paths) or "null")
