# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the recordings of a made-up host as session files, with none of our code."""
from collections import Counter

from fixtures import TEXT, XEN_TEXT
from session_bytes import chunk, file_header, record, varint
from true_host import (ACTIVE, CYCLES_PER_NS, FUNCTIONS, IDLE, INSTRUCTIONS_PER_CYCLE, PROCESSES, RATE,
                       SECOND, SLICE, TICK)

SAMPLES, METADATA = 1, 2
MODES = ["xen", "kernel", "user", "idle"]
UNKNOWN, FOREVER = 2**32 - 1, 2**64 - 1
FUNCTION_SIZE = 0x40
FLUSH_INTERVAL = 750 * 10**6
PROGRAM_TEXT, PROGRAM_BIAS, PROGRAM_ID = 0x1000, 0x555500000000, 100
STARTS = {"xen": XEN_TEXT, "kernel": TEXT, "user": PROGRAM_BIAS + PROGRAM_TEXT, "idle": XEN_TEXT}

# The numbers of the capabilities that each source lacks.
LACKS = {"nmi-timer": (4, 9), "timer": (2, 4, 9), "counters": (3, 4), "classic": (1, 3, 4, 7, 8),
         "poll": (0, 1, 2, 3, 4, 5, 9)}


def difference(new, old):
    signed = (new - old + 2**63) % 2**64 - 2**63
    return varint(2 * signed if signed >= 0 else -2 * signed - 1)


def samples_record(host, recording, keys, samples):
    last, last_time, last_ips, parts = [0] * 8, 0, Counter(), []

    def address(mode, name):
        ip = STARTS[mode] + 8 + (0 if name[0] == "[" else FUNCTION_SIZE * FUNCTIONS[mode].index(name))
        coded, last_ips[mode] = difference(ip, last_ips[mode]), ip
        return coded

    for sample in samples:
        pid = sample.process or UNKNOWN
        fields = [UNKNOWN if host.source in ("classic", "poll") else sample.cpu, 0, sample.weight,
                  sample.event, pid, pid, sample.vcpu, keys[sample.domain]]
        changed = [i for i in range(8) if fields[i] != last[i]]
        leaf, *callers = reversed(sample.stack)
        parts.append(bytes([MODES.index(leaf[0]) | bool(callers) << 6 | bool(changed) << 7]))
        if changed:
            parts += [bytes([sum(1 << i for i in changed)]), *(varint(fields[i]) for i in changed)]
        parts += [difference(sample.time - recording.started, last_time), address(*leaf)]
        if callers:
            parts.append(varint(len(callers)))
            parts += [bytes([MODES.index(mode)]) + address(mode, name) for mode, name in callers]
        last, last_time = fields, sample.time - recording.started
    return record(3, b"".join(parts))


def info_record(host, recording, name, number):
    fields = [host.source, "", "rack7", 0 if host.source == "classic" else RATE, recording.cpus,
              recording.started // SECOND, 64 * host.has_stacks, name if host.is_rotation else ""]
    if not recording.is_released:
        fields += [recording.started % SECOND, "x86_64",
                   "stock" if host.source in ("classic", "poll") else "built-in",
                   sum(1 << bit for bit in LACKS[host.source]), f"boot-{recording.boot}", recording.uptime,
                   number if host.is_rotation else 0]
    return record(1, *fields)


def image_record(number, key, mode, name):
    start = PROGRAM_TEXT if mode == "user" else STARTS[mode]
    return record(11, number, key, MODES.index(mode) + 1, 2 * (mode == "user"), name, start, start,
                  start + FUNCTION_SIZE * len(FUNCTIONS[mode]), 0, FOREVER, "", "", "", 1, 0, "",
                  *[f"/bin/{name}"] * (mode == "user"))


def symbol_records(host, keys):
    records = [record(10, MODES.index(mode) + 1, len(names),
                      *(part for name in names for part in (0, FUNCTION_SIZE, name)))
               for mode, names in FUNCTIONS.items()]
    records.append(image_record(10, 0, "xen", "xen-syms"))
    records += [image_record(10 + key, key, "kernel", "vmlinux")
                for name, key in keys.items() if name != IDLE]
    if host.has_processes:
        records.append(image_record(PROGRAM_ID, keys[ACTIVE], "user", "app"))
        for pid, name in PROCESSES.items():
            records += [record(17, keys[ACTIVE], 0, pid, 0, name, 1),
                        record(17, keys[ACTIVE], 3, pid, 0, STARTS["user"], 0x1000, PROGRAM_TEXT, PROGRAM_ID)]
    return records


def flushes(host, recording, keys):
    """The records of each flush, also of those in a pause."""
    lost, filtered, taken, awake, asleep = (Counter() for _ in range(5))
    sampled = ticks = flushed = 0

    def clock(time):
        return record(5, sampled, ticks, *([] if recording.is_released else [time, recording.cpus]))

    for span in recording.spans:
        since = span.since - recording.started
        if since > flushed:
            yield from map(clock, [*range(flushed + FLUSH_INTERVAL, since, FLUSH_INTERVAL), since])
        lost, filtered = lost + span.lost, filtered + span.filtered
        taken += span.lost + span.filtered + Counter(sample.domain for sample in span.samples)
        for run in span.runs:
            (asleep if run.is_asleep else awake)[run.domain] += 0 if host.has_timer else SLICE
        sampled, ticks = sampled + span.until - span.since, ticks + span.ticks
        flushed, is_final = span.until - recording.started, int(span is recording.spans[-1])
        counts = [record(4, key, lost[name], filtered[name], is_final, taken[name] * is_final, 0, awake[name],
                         asleep[name]) for name, key in keys.items()]
        yield b"".join([samples_record(host, recording, keys, span.samples), *counts, clock(flushed)])


def write_recordings(host, directory):
    directory.mkdir()
    for number, recording in enumerate(host.recordings, 1):
        name = f"auto-{number:04}" if host.is_rotation else "current"
        # Each file has keys of its own.
        names = host.random.sample(list(INSTRUCTIONS_PER_CYCLE), len(INSTRUCTIONS_PER_CYCLE))
        keys = {domain: key for key, domain in enumerate(names, 1)}
        domains = b"".join(record(2, key, recording.domid(domain), domain, "", domain != IDLE,
                                  host.vcpus.get(domain, recording.cpus), 0) for domain, key in keys.items())
        events = [record(7, i, event, event, CYCLES_PER_NS * TICK * (host.source == "classic"))
                  for i, event in enumerate(host.events)]
        chunks = [(METADATA, b"".join([info_record(host, recording, name, number), *events, domains,
                                       *symbol_records(host, keys)])),
                  *((SAMPLES, domains + records) for records in flushes(host, recording, keys)),
                  (METADATA, record(6))]
        (directory / f"{name}.xenoprof").write_bytes(
            file_header(1) + b"".join(chunk(kind, i, records) for i, (kind, records) in enumerate(chunks)))
