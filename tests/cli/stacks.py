# SPDX-License-Identifier: GPL-2.0-or-later
"""Generates sessions with call stacks, and keeps the answers that they should give."""
import random
from collections import Counter

from fixtures import TEXT, XEN_TEXT, domain

SIZE = 0x40
PROGRAM_TEXT = 0x1000
BIAS = 0x555500000000

HOSTILE = ["</script><script>document.title='x'</script>", "<!--<script>", "<img src=x onerror=alert(1)>",
           "a;b c\nd 7", "\033[2J\a\t", "\"'\\&amp;%s%n", "\u202eevil\u2028", "名前", "../../up"]


def escaped(name):
    return "".join(letter if letter.isprintable() else "".join(f"\\x{byte:02x}" for byte in letter.encode())
                   for letter in name)


class Code:
    """Functions of one size, side by side.  code[name] is a frame in one."""

    def __init__(self, mode, start, names, bias=0):
        self.mode, self.bias, self.names = mode, bias, list(names)
        self.start = start
        self.addresses = {name: start + SIZE * i for i, name in enumerate(self.names)}

    def __getitem__(self, name):
        return {"mode": self.mode, "ip": hex(self.bias + self.addresses[name] + 8)}

    def symbols(self):
        return [[hex(address), SIZE, name] for name, address in self.addresses.items()]

    def image(self, name, domid=None, **more):
        owner = {"type": "xen_image"} if self.mode == "xen" else {"type": "image", "domid": domid}
        return {**owner, "name": name, "start": hex(self.start), "symbols": self.symbols(), **more}

    def program(self, path, domid, number):
        return {"type": "program", "domid": domid, "program": number, "path": path, "symbols": self.symbols()}

    def process(self, name, domid, pid, number, time_ns=0):
        line = {"type": "process", "domid": domid, "pid": pid, "time_ns": time_ns}
        start = self.bias + self.start
        return [{**line, "change": "exec", "name": name},
                {**line, "change": "map", "program": number, "bias": hex(self.bias), "start": hex(start),
                 "end": hex(start + SIZE * len(self.names))}]


def xen(*names):
    return Code("xen", XEN_TEXT, names)


def kernel(*names, start=TEXT):
    return Code("kernel", start, names)


def program(*names, bias=BIAS):
    return Code("user", PROGRAM_TEXT, names, bias)


def stack(count, domid, *frames, **more):
    """The frames go from the outermost to the sampled one."""
    return [{"type": "sample", "domid": domid, **frames[-1], "stack": frames[-2::-1], **more}] * count


def read_folded(text):
    lines = [line.rsplit(" ", 1) for line in text.split("\n")[:-1]]
    counts = {names: int(count) for names, count in lines}
    assert len(counts) == len(lines)
    return counts


def folded(session, *options):
    return read_folded(session.run("export", "--format", "folded", *options).stdout)


def small_host():
    """Ten seconds in which web works for the first five, and db for the last five."""
    hypervisor = xen("hypercall", "grant_copy", "mmu_update", "memcpy")
    web, db = kernel("syscall", "alpha", "beta"), kernel("syscall", "gamma", "delta")
    server = program("main", "serve", "parse")
    entry = [server["main"], server["serve"], web["syscall"]]
    of_web = (
        stack(30, 1, *entry, web["alpha"], hypervisor["hypercall"], hypervisor["grant_copy"],
              hypervisor["memcpy"], pid=7, vcpu=0) +
        stack(10, 1, *entry, web["beta"], hypervisor["hypercall"], hypervisor["mmu_update"],
              hypervisor["memcpy"], pid=7, vcpu=1) +
        stack(50, 1, *entry, web["alpha"], pid=7, vcpu=0) +
        stack(20, 1, server["main"], *[server["parse"]] * 3, pid=8, vcpu=1) +
        stack(5, 1, server["serve"], web["syscall"], pid=7, vcpu=0, cut_short=True))
    of_db = (stack(70, 2, {"mode": "user", "ip": "0x400000"}, db["syscall"], db["gamma"], vcpu=0) +
             stack(15, 2, db["delta"], vcpu=0, cut_short=True))
    idle = stack(800, 32767, {"mode": "idle", "ip": hex(XEN_TEXT)})

    def spread(lines, start, seconds):
        return [{**line, "time_ns": start * 10**9 + i * seconds * 10**9 // len(lines)}
                for i, line in enumerate(lines)]

    return [{"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 1, "host": "rack7"},
            domain(1, "web"), domain(2, "db"), hypervisor.image("xen-syms", build_id="aa" * 20),
            web.image("vmlinux-a", 1, build_id="bb" * 20), db.image("vmlinux-b", 2, build_id="cc" * 20),
            server.program("/usr/bin/server", 1, 1), server.process("server", 1, 7, 1),
            server.process("worker", 1, 8, 1),
            spread(of_web, 0, 5), spread(of_db, 5, 5), spread(idle, 0, 10),
            {"type": "lost", "domid": 2, "count": 3}, {"type": "end", "elapsed_ns": 10**10}]


def random_host(count, seed=1):
    """Lines, and the samples by names.  Both kernels lie at the same addresses, and so do both programs."""
    rng = random.Random(seed)
    hypervisor = xen(*(f"xen_{i}" for i in range(12)))
    lines, expected, guests = [hypervisor.image("xen-syms")], Counter(), []
    for domid, name in ((1, "web"), (2, "db")):
        linux = kernel("schedule", *(f"{name}_k{i}" for i in range(20)))
        user = program(*(f"{name}_u{i}" for i in range(8)))
        lines += [domain(domid, name), linux.image("vmlinux", domid), user.program("/bin/app", domid, 1),
                  user.process("app", domid, 5, 1)]
        guests.append((domid, name, [user, linux, hypervisor]))

    for _ in range(count):
        domid, name, layers = rng.choice(guests)
        path = [(code, rng.choice(code.names)) for code in layers[:rng.randint(1, 3)]
                for _ in range(rng.randint(1, 3))]
        frames = [{**code[function], "ip": hex(int(code[function]["ip"], 16) + rng.randrange(3))}
                  for code, function in path]
        is_cut = rng.random() < 0.1
        lines.append(stack(1, domid, *frames, pid=5, cut_short=is_cut, time_ns=rng.randrange(10**9)))
        expected[(name, *["[cut short]"] * is_cut, *(function for _, function in path))] += 1
    return lines, expected


def totals(stacks):
    """Self and total samples by function, from samples by (domain, outermost, ..., innermost)."""
    own, total = Counter(), Counter()
    for (_, *names), count in stacks.items():
        own[names[-1]] += count
        total.update(dict.fromkeys(names, count))
    return own, total


def hostile_host():
    """Each hostile name is that of a domain, a process, an image and a function."""
    lines = [{"type": "session", "host": HOSTILE[0]}, {"type": "warning", "text": HOSTILE[2]}]
    for domid, name in enumerate(HOSTILE, 1):
        linux, user = kernel(name), program("main")
        lines += [domain(domid, name), linux.image(name, domid), user.program("/bin/app", domid, 1),
                  user.process(name, domid, 5, 1), stack(domid, domid, user["main"], linux[name], pid=5)]
    return lines
