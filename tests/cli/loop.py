# SPDX-License-Identifier: GPL-2.0-or-later
"""A compiled loop with known samples, for the tests of annotations."""
from collections import Counter

from fixtures import compile_c, samples
from oracles import addr2line, annotate, assert_same_code, assert_same_lines, extent, objdump, sampled
from stacks import BIAS
from support import run

LOOP = """volatile long sink;
static inline long mix(long x) { return x * 31 + (x >> 7); }
__attribute__((noipa)) void other(void) { sink = 1; }
void spin(long count, void (*done)(void))
{
\tother();
\tfor (long i = 0; i < count; i++)
\t\tsink += mix(i); /* the body */
\tdone();
\tsink = 0;
}
"""


class Loop:
    """A build of LOOP, with another number of samples on each instruction of its loop."""

    def __init__(self, path, *flags, source=LOOP):
        self.path = compile_c(path, source, *flags)
        self.source = path.with_name(path.name + ".c")
        self.start, size = extent(path, "spin")
        code = objdump(path, self.start, size)
        jumps = [(int(text.split()[1], 16), at) for at, (_, text) in code.items() if text.startswith("j")]
        [(self.top, end)] = [(target, at) for target, at in jumps if target < at]
        self.counts = {at: 20 + i for i, at in enumerate(code) if self.top <= at <= end}
        self.option = f"--vmlinux=1={path}"

    def samples(self, bias=0, domid=1, **more):
        return [line for at, count in self.counts.items()
                for line in samples(count, domid, at + bias, **more)]

    def as_process(self):
        build_id = run("readelf", "-n", self.path).stdout.split("Build ID: ")[1].split()[0]
        line = {"type": "process", "domid": 1, "pid": 7}
        return [{"type": "program", "domid": 1, "program": 1, "path": "/bin/app", "build_id": build_id},
                {**line, "change": "exec", "name": "app"},
                {**line, "change": "map", "program": 1, "bias": hex(BIAS), "start": hex(BIAS),
                 "end": hex(BIAS + (1 << 24))}, *self.samples(BIAS, mode="user", pid=7)]

    def check(self, session, *options):
        [function] = annotate(session, "spin", *options)["functions"]
        assert_same_code(function, self.path)
        assert_same_lines(function, self.path)
        assert sampled(function) == self.counts

        by_line = Counter()
        for place, count in zip(addr2line(self.path, self.counts), self.counts.values()):
            by_line[place] += count
        assert {(row["file"], row["line"]): row["samples"] for row in function["lines"]} == by_line
        assert {line for _, line in by_line} == {2, 7, 8}
        assert annotate(session, "spin", "--lines", *options)["functions"][0]["lines"] == function["lines"]
        return function
