"""The rows of the files in cases/."""

import json
from pathlib import Path


def rows(name):
    lines = (Path(__file__).parent / "cases" / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]
