"""The files in saved/ are format version 1 as first written. They must load for ever: never rewrite them."""

import datetime as dt
import json
import math
import pickle
import subprocess
import sys
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

import minrisk as mr
from minrisk._storage import document

SAVED = Path(__file__).parent / "saved"
ODDITIES = [
    *(None, True, False, 0, 1, -1, 2, 2**63, -(2**63), 2**63 - 1, 10**400, 0.5, -0.0, 1e308, -1e308),
    *("", "inf", "-inf", "nan", "NaT", "now", "\0", "\ud800", "../../etc/passwd", "Europe", "+25:00", "UTC"),
    *("2025-02-30", "99999999-01-01", "0000-01-01T00:00:00.000000", "9999-12-31T23:59:59.999999"),
    *("number", "integer", "boolean", "text", "mixed", "decimal", "bytes", "uuid", "time", "datetime"),
    *("duration", "Y", "W", "D", "s", "ns", "numpy", "python", "pandas", "constant", "groups", "linear"),
    *("zero_one", "huber", "pinball:1/0", "9^9^9^9", "(" * 900, "__import__('os')", "searched", "logit"),
    *([], {}, [[]], [None], [{}], [1, "a"], {"name": "zero_one"}, {"formula": "y"}, {"function": "exit"}),
]


def test_constant():
    fit = mr.load(SAVED / "constant.json")
    assert (fit.predict(2).tolist(), fit.minimizers, fit.risk) == ([80, 80], ((75, 85),), 59 / 6)


def test_groups():
    fit, (monday, tuesday) = mr.load(SAVED / "groups.json"), (dt.date(2025, 3, day) for day in (3, 4))
    rows = [("car", monday), (None, tuesday), ("bike", tuesday), ("car", tuesday)]
    assert fit.predict(rows, unseen="overall").tolist() == [90, 45, 66.5, 66.5]
    assert (fit["bus", monday].minimizers, fit["bike", tuesday].pooled) == (((61, 72),), True)


def test_linear():
    predictions = mr.load(SAVED / "linear.json").predict({"km": [0, 10], "mode": ["bus", "car"]})
    assert predictions.tolist() == [0.24137931034482496, 23.379310344827587]


def test_several():
    moment, durations, drinks, function = mr.load(SAVED / "several.json")
    assert moment.minimizers == ((dt.datetime(2025, 6, 1, 10, tzinfo=ZoneInfo("Europe/Paris")), None),)
    assert moment.value.hour == 10
    assert durations.predict([2, 1]).tolist() == [dt.timedelta(minutes=90), dt.timedelta(minutes=66.5)]
    assert (drinks.predict([False, True]).tolist(), len(drinks[True].minimizers)) == (["tea", "milk"], 2)
    assert (str(function.loss), function.value) == ("cubic", pytest.approx(2))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("constant", '"version": 1', '"version": 2', "version 2, which is newer.*Upgrade"),
        ("constant", '"minrisk"', '"other"', "not a minrisk model"),
        ("constant", "80.0", "90.0", r"damaged: fit.value must lie in the first interval.* 90\.0"),
        ("constant", "80.0", "NaN", "JSON has no NaN"),
        ("constant", '"n": 6', '"n": 6, "n": 7', "two fields of one name"),
        ("constant", '"risk"', '"rusk"', "fit.risk is missing"),
        ("constant", '"absolute"', '"absolut"', "no loss called"),
        ("groups", '"car"', '"bus"', "differ from group to group"),
        ("groups", ", null]", "]", r"fit.keys\[0\].values must have 4 entries"),
        ("groups", "2025-03-04", "2025-02-30", "type datetime"),
        ("linear", '"intercept": 0.2', '"intercept": 0.3', "fit.intercept must be at_origin"),
        ("linear", '"car"]', '"car", "van"]', r"terms\[1\].coef must have 2 entries"),
        ("several", "Europe/Paris", "Mars/Olympus", "time zone that this computer knows"),
    ],
)
def test_damage_is_named(tmp_path, name, old, new, message):
    (path := tmp_path / "bad.json").write_text((SAVED / f"{name}.json").read_text().replace(old, new))
    with pytest.raises(mr.InputError, match=message):
        mr.load(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a minrisk model"),
        (b'{"x": 1}\n{"x": 2}', "not a minrisk model"),
        (pickle.dumps(print), "not a minrisk model"),
        (b'{"minrisk": "\xff"}', "valid JSON"),
        (b'{"minrisk": ' + b"9" * 10**5 + b"}", "valid JSON"),
        (b'{"minrisk": 1, "a\\\\": ' + b"[" * 10**5, "32 levels"),
        (b'{"minrisk": [' + b"{}," * 10**6 + b"{}]}", "1,000,000 lists"),
    ],
    ids=range(7),
)
def test_other_files(tmp_path, content, message):
    (path := tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(mr.InputError, match=message):
        mr.load(path)


def test_bad_paths(tmp_path):
    for path in tmp_path, tmp_path / "no" / "file.json", "a\0b", None, 0:
        with pytest.raises(mr.InputError):
            mr.load(path)
        with pytest.raises(mr.InputError):
            mr.save(mr.fit_constant([1]), path)


def test_no_file_is_saved_that_would_not_load(tmp_path, monkeypatch):
    monkeypatch.setattr(document, "MOST_BYTES", 100)
    with pytest.raises(mr.InputError, match="over 100 bytes"):
        mr.load(SAVED / "constant.json")
    with pytest.raises(mr.InputError, match="over 100 bytes"):
        mr.save(mr.fit_constant([1]), tmp_path / "model.json")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_under_a_memory_cap(tmp_path):
    (path := tmp_path / "bad.json").write_bytes(b'{"minrisk": [' + b"0.5," * 5 * 10**6 + b"0]}")
    program = """
import resource, sys, minrisk
load = minrisk.load
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 10**8
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
try:
    load(sys.argv[1])
except minrisk.InputError as error:
    print(error)
"""
    assert "too large" in subprocess.check_output([sys.executable, "-c", program, path], text=True)


def slots(node):
    """Every place in a JSON tree, as a container and a key."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from slots(node[key])


def mutated(data, random):
    def pick(items):
        return items[random.integers(len(items))]

    if random.random() < 0.15:
        start = random.integers(len(data))
        return data[:start] + random.bytes(pick([0, 1])) + data[start + pick([0, 1, 20, len(data)]) :]
    tree = json.loads(data)
    for _ in range(pick([1, 1, 2, 3])):
        (node, key), (other, other_key) = (pick(list(slots(tree))) for _ in range(2))
        new, chance = json.dumps(pick([pick(ODDITIES)] * 3 + [other[other_key]])), random.random()
        if chance < 0.1:
            del node[key]
        elif chance < 0.4:  # Everywhere at once, so that fields which must agree still do.
            old = node[key]
            for node, key in list(slots(tree)):
                node[key] = json.loads(new) if node[key] == old else node[key]
        else:
            node[key] = json.loads(new)
    return json.dumps(tree).encode()


def use(fit, path):
    assert repr(fit)
    if isinstance(fit, mr.GroupFit):
        assert len(fit.predict(list(fit))) == len(dict(fit))
    elif isinstance(fit, mr.LinearFit):
        row = {term.name: [term.levels[0] if term.levels else 1.0] for term in fit.coding.terms}
        assert len(fit.predict(row)) == 1
    else:
        assert len(fit.predict(2)) == 2
        assert fit.value not in (None, math.inf)
    mr.save(fit, path)


@pytest.mark.parametrize("name", ["constant", "groups", "linear", "several"])
def test_a_mutated_file_is_refused_or_works(tmp_path, random, trials, name):
    original, path, refused = (SAVED / f"{name}.json").read_bytes(), tmp_path / "model.json", 0
    for _ in range(trials(250)):
        path.write_bytes(mutated(original, random))
        try:
            loaded = mr.load(path)
        except mr.InputError:
            refused += 1
            continue
        for fit in loaded if isinstance(loaded, list) else [loaded]:
            use(fit, tmp_path / "copy.json")
    assert 0.5 < refused / trials(250) < 1
