"""Damage to files, of the kinds that reach far into a reader."""

import json
import re

import isolume as iso

ODD = [-1, 0, 1, 0.5, 33, 2**31, 2**32, 10**30, 1e999, "nan", "", "x\ny", "\0", ".", None, True]
ODD += [[], {}, [[]], [{}], {"a": 1}]


def damaged(data, random):
    start = random.randrange(len(data))
    end = start + random.choice([1, 1, 4, 40])
    values = list(re.finditer(rb'(?<==)"[^"]*"', data))
    roll = random.random()
    if roll < 0.7 and data.startswith(b"{"):
        return json.dumps(_changed(json.loads(data), random)).encode()
    if roll < 0.7 and data.startswith(b"<"):
        found = random.choice(values)
        return data[: found.start()] + f'"{random.choice(ODD)}"'.encode() + data[found.end() :]
    middle = random.choice([b"", random.randbytes(end - start), data[start:end] * 2])
    return data[:start] + (middle + data[end:] if roll < 0.95 else b"")


def _changed(document, random):
    places, waiting = [], [document]
    while waiting:
        node = waiting.pop()
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            places.append((node, key))
            waiting += [node[key]] if isinstance(node[key], dict | list) else []
    node, key = random.choice(places)
    if random.random() < 0.2:
        del node[key]
    else:
        node[key] = random.choice(ODD)
    return document


def refusals(load, files, random, rounds):
    """Load with one file damaged at a time. Anything but `iso.Error` is let through."""
    load()
    messages = []
    for _ in range(rounds):
        file = random.choice(files)
        whole = file.read_bytes()
        file.write_bytes(damaged(whole, random))
        try:
            load()
        except iso.Error as error:
            messages.append(str(error))
        file.write_bytes(whole)
    return messages
