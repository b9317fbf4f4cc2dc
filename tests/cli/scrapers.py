# SPDX-License-Identifier: GPL-2.0-or-later
"""What Parca and Pyroscope demand of a pprof profile, and a decoder to check it with.

The rules restate Parca's pkg/normalizer and pkg/profile at commit 3b5647cd9, and Pyroscope's
pkg/validation, pkg/pprof and pkg/og/convert/pprof at commit 3fe6a457a, with its default limits.
"""
import gzip
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

MAX_BYTES = 4 << 20
MAX_SAMPLES = 16000
MAX_FRAMES = 1000
MAX_STRING = 65535
MAX_LABEL_NAME = 1024
MAX_LABEL_VALUE = 2048
# A series may have 30 labels, which a sample's share with those that the scraper adds.
MAX_LABELS = 15
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
CPU = ("cpu", "nanoseconds")


def read_varint(data, at):
    value = shift = 0
    while True:
        byte, at = data[at], at + 1
        value, shift = value | (byte & 0x7f) << shift, shift + 7
        if byte < 0x80:
            return value, at


def read_message(data):
    """The values of each field, by its number: integers, or bytes."""
    fields, at = defaultdict(list), 0
    while at < len(data):
        tag, at = read_varint(data, at)
        value, at = read_varint(data, at)
        assert tag & 7 in (0, 2), "a field has an unknown wire type"
        if tag & 7:
            assert at + value <= len(data), "a field is cut short"
            value, at = data[at:at + value], at + value
        fields[tag >> 3].append(value)
    return fields


def read_packed(parts):
    data, numbers, at = b"".join(parts), [], 0
    while at < len(data):
        number, at = read_varint(data, at)
        numbers.append(number)
    return numbers


def last(fields, number):
    return fields[number][-1] if fields[number] else 0


@dataclass
class Sample:
    locations: list  # Innermost first.
    values: list
    labels: list  # Pairs of name and text.


class Profile:
    """A gzipped profile, decoded. An index that is outside the table of strings is an error."""

    def __init__(self, packed):
        data = gzip.decompress(packed)
        top = read_message(data)
        self.size = len(data)
        self.strings = [text.decode(errors="surrogateescape") for text in top[6]]
        self.types = [self.texts(read_message(part), 1, 2) for part in top[1]]
        self.period_type = self.texts(read_message(top[11][-1]), 1, 2) if top[11] else None
        self.time_ns, self.duration_ns, self.period = last(top, 9), last(top, 10), last(top, 12)
        self.comments = [self.text(index) for index in top[13]]
        self.default_type = self.text(last(top, 14))
        # Each entry begins with its id.
        self.mappings = [(last(m, 1), *self.texts(m, 5, 6)) for m in map(read_message, top[3])]
        self.functions = [(last(f, 1), *self.texts(f, 2, 3, 4)) for f in map(read_message, top[5])]
        self.locations = [(last(m, 1), last(m, 2), [last(read_message(line), 1) for line in m[4]])
                          for m in map(read_message, top[4])]
        self.samples = [Sample(read_packed(s[1]), read_packed(s[2]),
                               [self.texts(read_message(label), 1, 2) for label in s[3]])
                        for s in map(read_message, top[2])]

    def text(self, index):
        assert index < len(self.strings), "a string's index is outside the table"
        return self.strings[index]

    def texts(self, fields, *numbers):
        return tuple(self.text(last(fields, number)) for number in numbers)

    def frames(self, sample):
        """The names of its functions, innermost first."""
        return [self.functions[self.locations[number - 1][2][0] - 1][1] for number in sample.locations]

    def totals(self, type_name, *labels):
        """The sums of one type of value, by the texts of one label, or by tuples for several."""
        column, sums = [name for name, _ in self.types].index(type_name), Counter()
        for sample in self.samples:
            key = tuple(map(dict(sample.labels).get, labels))
            sums[key[0] if len(key) == 1 else key] += sample.values[column]
        return +sums


def size(text):
    return len(text.encode(errors="surrogateescape"))


def check_tables(profile):
    assert profile.strings[:1] == [""], "the first string is not empty"
    for text in profile.strings:
        assert not re.search("[\udc80-\udcff]", text), "a string is not UTF-8"
        assert size(text) <= MAX_STRING, "a string is too long"
    # Parca looks an entry up by its position.
    for table in (profile.mappings, profile.locations, profile.functions):
        assert all(entry[0] == n for n, entry in enumerate(table, 1)), "ids do not count up from 1"
    for _, mapping, functions in profile.locations:
        assert mapping <= len(profile.mappings), "a location has no such mapping"
        assert functions and all(0 < n <= len(profile.functions) for n in functions), \
            "a location has no such function"


def check_types(profile):
    names = [name for name, _ in profile.types]
    # Pyroscope files it as process_cpu if the first type is one of these, and none is "wall".
    assert names[:1] in (["samples"], ["cpu"]) and "wall" not in names, "it is not filed as process_cpu"
    assert profile.period_type and 0 < profile.period < 2**63, "it has no period"
    # A query names a type as NAME:TYPE:UNIT:PERIOD_TYPE:PERIOD_UNIT, which must be a metric's name.
    for pair in (*profile.types, profile.period_type):
        assert all(NAME.fullmatch(word) for word in pair), "a type's name is illegal"
        assert sum(map(size, pair)) < MAX_LABEL_VALUE / 3, "a type's name is too long"
    assert len(set(names)) == len(names), "two types have one name"
    if "cpu" in names:
        assert CPU in profile.types and profile.period_type == CPU, "cpu is not in nanoseconds"
    assert profile.time_ns < 2**63 and profile.duration_ns < 2**63, "a time is negative"


def check_sample(profile, sample):
    assert len(sample.values) == len(profile.types), "values and types differ in number"
    assert max(sample.values) < 2**63, "a value is negative"
    assert len(sample.locations) <= MAX_FRAMES, "a stack is too deep"
    assert all(0 < n <= len(profile.locations) for n in sample.locations), "a stack has no such location"
    assert len(sample.labels) <= MAX_LABELS, "a sample has too many labels"
    assert len(dict(sample.labels)) == len(sample.labels), "a sample has a label twice"
    for name, text in sample.labels:
        assert NAME.fullmatch(name) and size(name) <= MAX_LABEL_NAME, "a label's name is illegal"
        assert 0 < size(text) <= MAX_LABEL_VALUE, "a label is empty or too long"


def check(profile, limits=True):
    check_tables(profile)
    check_types(profile)
    for sample in profile.samples:
        check_sample(profile, sample)
    if limits:
        assert len(profile.samples) <= MAX_SAMPLES, "it has too many samples"
        assert profile.size <= MAX_BYTES, "it is too big"


def assert_accepted(packed, limits=True):
    """Both servers would store these bytes whole. Returns the Profile.

    Without limits, it may have any size and any number of samples. Its age is never checked.
    """
    profile = Profile(packed)
    check(profile, limits)
    return profile
