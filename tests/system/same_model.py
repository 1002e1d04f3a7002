"""Fails unless two dgemm models agree in `info` and `model`: EXPECTED ACTUAL [KEY_TO_IGNORE...]"""
import math
import sys

import yaml


def differences(expected, actual, where):
    if type(expected) is not type(actual):
        yield f"{where}: {actual!r}, not {expected!r}"
    elif isinstance(expected, dict) and list(expected) == list(actual):
        for key in expected.keys() - set(sys.argv[3:]):
            yield from differences(expected[key], actual[key], f"{where}.{key}")
    elif isinstance(expected, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual)):
            yield from differences(*pair, f"{where}[{index}]")
    elif isinstance(expected, float) and math.isclose(expected, actual, rel_tol=1e-9):
        return
    elif isinstance(expected, dict) or expected != actual:
        yield f"{where}: {actual!r}, not {expected!r}"


def load(path):
    with open(path, encoding="utf-8") as file:
        model = yaml.safe_load(file)
    return {"info": model["info"], "model": model["model"]}


sys.exit("\n".join(differences(load(sys.argv[1]), load(sys.argv[2]), "")) or 0)
