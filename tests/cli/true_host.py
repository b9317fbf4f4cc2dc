# SPDX-License-Identifier: GPL-2.0-or-later
"""A made-up host: what ran on each CPU through time, and what a source made of it.

Time passes in slices, in each of which a CPU runs one vCPU or is idle. A recording is a list of
spans, from one flush to the next. Times are in ns, and by the host's wall clock.
"""
import random
from collections import Counter, namedtuple
from dataclasses import dataclass, field

MS, SECOND = 10**6, 10**9
SLICE = 50 * MS
RATE = 200
TICK = SECOND // RATE
START = 1772375400 * SECOND
CYCLES_PER_NS = 2

TIMERS = ("nmi-timer", "timer")
SOURCES = (*TIMERS, "counters", "classic", "poll")
IDLE, DOM0, ACTIVE, UNWANTED = "idle", "Domain-0", "web", "batch"
INSTRUCTIONS_PER_CYCLE = {IDLE: 1, DOM0: 1, ACTIVE: 2, "db": 0.5, UNWANTED: 1}
PROCESSES = {7: "server", 8: "worker"}
FUNCTIONS = {"xen": ["do_softirq", "do_mmu_update"], "kernel": ["vfs_read", "tcp_sendmsg", "schedule"],
             "user": ["main", "parse", "render"]}

# A stack is of (mode, function) from the outermost on. The process is a pid, or None.
Sample = namedtuple("Sample", "time domain domid vcpu cpu process event weight stack")
# What one CPU did in one slice. The domain IDLE is asleep, unless Xen works for itself.
Run = namedtuple("Run", "time cpu domain vcpu is_asleep is_unseen")


@dataclass
class Span:
    since: int
    until: int
    ticks: int = 0
    runs: list = field(default_factory=list)
    samples: list = field(default_factory=list)
    lost: Counter = field(default_factory=Counter)
    filtered: Counter = field(default_factory=Counter)


@dataclass
class Recording:
    started: int
    uptime: int
    boot: int
    cpus: int
    is_released: bool  # Its file has the form that the first release wrote.
    spans: list = field(default_factory=list)

    def domid(self, name):
        fixed = {IDLE: 0x7fff, DOM0: 0}
        return fixed.get(name, 10 * self.boot + list(INSTRUCTIONS_PER_CYCLE).index(name))


class Host:
    """The seed's remainders choose the source and the form, so twenty in a row have each kind."""

    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.source = SOURCES[seed % 5]
        self.is_rotation = seed % 2 == 1
        self.has_timer = self.source in TIMERS
        self.events = ["cpu-clock"] if self.has_timer or self.source == "poll" else \
            ["cycles", "instructions"][:1 if self.source == "classic" else rng.choice([1, 2, 2])]
        self.has_stacks = self.source != "classic" and rng.random() < 0.7
        self.has_processes = self.source not in ("classic", "poll")
        self.vcpus = {DOM0: 2, ACTIVE: rng.randint(1, 2), "db": 1, UNWANTED: rng.randint(1, 2)}
        self.filters = rng.random() < 0.4
        self.loses = rng.random() < 0.6
        self.falls_short = self.has_timer and rng.random() < 0.5
        self.was_clock_set = False
        self.recordings = []
        self.record_all(is_released=seed % 4 >= 2)

        # The longest time that a sample stands for.
        self.resolution = TICK if self.source == "classic" or self.has_timer and not self.falls_short \
            else 2 * TICK

    def record_all(self, is_released):
        rng = self.random
        wall, uptime, boot, cpus = START, 100 * SECOND, 0, rng.randint(2, 4)
        for number in range(rng.randint(3, 4) if self.is_rotation else 1):
            # The released form has its start only to the second.
            wait = -wall % SECOND if is_released else rng.randrange(1000) * MS * (number == 0)
            recording = Recording(wall + wait, uptime + wait, boot, cpus, is_released)
            self.record(recording, rng.randint(3, 4) if self.is_rotation else rng.randint(6, 8))
            self.recordings.append(recording)

            passed = recording.spans[-1].until - wall + rng.choice([0, 0, 300 * MS, 2 * SECOND])
            wall, uptime = wall + passed, uptime + passed
            mishap = rng.choice(["none", "reboot", "back", "forward"]) if self.is_rotation else "none"
            if mishap == "reboot":
                wall, uptime, boot, cpus = wall + 5 * SECOND, 4 * SECOND, boot + 1, rng.randint(2, 4)
                is_released &= rng.random() < 0.5
            elif mishap != "none":
                wall += rng.randrange(2500, 6000) * MS * (-1 if mishap == "back" else 1)
                self.was_clock_set = True

    def record(self, recording, nr_spans):
        rng = self.random
        time, pause_before = recording.started, rng.choice([None, rng.randrange(1, nr_spans)])
        self.running, self.blacked_out = {}, set()
        self.due, self.pace = Counter(), {}
        for number in range(nr_spans):
            if number == pause_before:
                time += rng.randrange(4, 30) * SLICE
            span = Span(time, time + rng.randrange(6, 16) * SLICE)
            ticks = SLICE // TICK // (rng.choice([1, 2]) if self.falls_short else 1)
            for time in range(span.since, span.until, SLICE):
                self.change_work(recording.cpus)
                # A released file tells where a pause ended only by the samples after it.
                if number == pause_before and time + SLICE == span.until:
                    self.running = {cpu: (IDLE, cpu) if work[0] == ACTIVE else work
                                    for cpu, work in self.running.items()}
                    self.running[0] = (ACTIVE, 0)
                    self.blacked_out.discard(ACTIVE)
                for cpu in range(recording.cpus):
                    self.run_slice(recording, span, time, cpu, ticks)
                span.ticks += ticks * self.has_timer
            span.samples.sort(key=lambda sample: sample.time)
            recording.spans.append(span)
            time = span.until

    def change_work(self, cpus):
        """Work, periods and full buffers last for some slices."""
        rng = self.random
        for cpu in range(cpus):
            if cpu not in self.running or rng.random() < 0.12:
                free = [(name, vcpu) for name, count in self.vcpus.items() for vcpu in range(count)
                        if (name, vcpu) not in self.running.values()]
                self.running[cpu] = rng.choice(free + [(IDLE, cpu)] * 2)
        for name in INSTRUCTIONS_PER_CYCLE:
            if name not in self.pace or rng.random() < 0.1:
                self.pace[name] = rng.choice([TICK // 2, TICK, 2 * TICK])
            if self.loses and rng.random() < (0.2 if name in self.blacked_out else 0.04):
                self.blacked_out ^= {name}

    def run_slice(self, recording, span, time, cpu, ticks):
        rng = self.random
        name, vcpu = self.running[cpu]
        sees_xen_itself = self.source not in ("classic", "poll")
        run = Run(time, cpu, name, vcpu, name == IDLE and not (sees_xen_itself and rng.random() < 0.1),
                  self.source == "poll" and (name, vcpu) == (DOM0, 0))
        span.runs.append(run)
        if self.has_timer:
            length = SLICE // ticks
            for tick in range(time, time + SLICE, length):
                self.take(recording, span, run, tick + rng.randrange(length), 0, TICK)
        elif not run.is_asleep and not run.is_unseen:
            for event in range(len(self.events)):
                self.count(recording, span, run, event)

    def count(self, recording, span, run, event):
        """A sample comes when its vCPU has run for its period, and stands for that time."""
        key, passed = (run.domain, run.vcpu, event), 0
        while True:
            length = {"counters": self.pace[run.domain], "classic": TICK,
                      "poll": self.random.randrange(TICK * 3 // 4, TICK * 5 // 4)}[self.source]
            left = max(length - self.due[key], 1)
            if passed + left > SLICE:
                self.due[key] += SLICE - passed
                return
            passed += left
            weight = self.due.pop(key, 0) + left
            if self.source != "poll":
                weight *= CYCLES_PER_NS * (INSTRUCTIONS_PER_CYCLE[run.domain] if event else 1)
            self.take(recording, span, run, run.time + passed - 1, event, int(weight))

    def take(self, recording, span, run, time, event, weight):
        if self.filters and run.domain == UNWANTED:
            # What polls does not look at such a domain, and so counts nothing.
            span.filtered[run.domain] += self.source != "poll"
        elif run.domain in self.blacked_out:
            span.lost[run.domain] += 1
        else:
            has_process = self.has_processes and run.domain == ACTIVE
            span.samples.append(Sample(
                time, run.domain, recording.domid(run.domain), run.vcpu, run.cpu,
                self.random.choice(list(PROCESSES)) if has_process else None, event, weight,
                self.choose_stack(run, has_process)))

    def choose_stack(self, run, has_process):
        rng = self.random
        if run.is_asleep:
            return (("idle", "[idle]"),)
        modes = ["xen"] if run.domain == IDLE else \
            ["user", "kernel", "xen"][:rng.randint(1, 2 if self.source == "poll" else 3)]
        stack = [(mode, name) for mode in modes for name in (
            ["[user]"] if mode == "user" and not has_process
            else rng.choices(FUNCTIONS[mode], k=rng.randint(1, 2)))]
        return tuple(stack if self.has_stacks else stack[-1:])
