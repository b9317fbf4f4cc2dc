# SPDX-License-Identifier: GPL-2.0-or-later
"""What the host pays, in instructions that QEMU counts."""
import re
from pathlib import Path

from in_the_lab import boot, samples_of
from measure import lab_build, output_of, print_ratio, print_row


class Host:
    """What a script measured.  A nanosecond is an instruction."""

    def __init__(self, name: str, xen: str | Path, script: str, cpu: str = "intel", cpus: int = 1) -> None:
        # Debian's later Xen has no classic xenoprof to compare with.
        release = ["--release", "4.17"] if xen == "stock" else []
        self.out = boot(name, script, "--icount", "--cpu", cpu, "--cpus", str(cpus), "--xen", xen, *release)

    def __getitem__(self, name: str) -> int:
        return int((self.out / name).read_text())

    def added(self, run: str, clock: str) -> int:
        return self[f"{run}.{clock}"] - self[f"none.{clock}"]

    def per_sample(self, run: str, clock: str = "elapsed") -> float:
        return self.added(run, clock) / samples_of(self.out / f"{run}.xenoprof", "--domain", "web")

    def slowdown(self, run: str, clock: str) -> float:
        return 100 * self.added(run, clock) / self[f"none.{clock}"]


def count_hook_instructions(function: str) -> int:
    """Those that the compiler made of our inline functions in it, whether they run or not."""
    listing = output_of("objdump", "--line-numbers", "--no-show-raw-insn", f"--disassemble={function}",
                        lab_build("xen", "n") / "xen-syms")
    return sum(len(re.findall(r"^ffff\w+:", lines, re.M))
               for lines in re.findall(r"xen/profiler\.h:.*\n((?:ffff.*\n)+)", listing))


def stopped() -> None:
    count = count_hook_instructions("context_switch")
    print_row("Stopped: our instructions in the context switch", str(count), "", f"at most +{count}", "+5",
              0 < count <= 5)

    ours, unpatched = (Host(name, lab_build(*build) / "xen.gz", "stopped.sh", "plain")
                       for name, build in (("stopped", ["xen", "n"]), ("unpatched", ["xen-unpatched"])))
    # A whole switch varies by more than its target, with the schedulers' state.
    for name, what, limit in (("switch.ticks", "instructions of a whole context switch", None),
                              ("hypercall.ticks", "instructions per hypercall", 5),
                              ("memory", "KiB per domain", 0)):
        more = ours[name] - unpatched[name]
        print_row(f"Stopped: {what}", f"{ours[name]:,}", f"the same Xen, unpatched: {unpatched[name]:,}",
                  f"{more:+}", "" if limit is None else f"{limit:+}", more <= (limit or 0))


def sampling() -> None:
    ours = Host("ours", lab_build("xen", "n") / "xen.gz",
                "costs.sh none again counters no-waits stacks service")
    stock = Host("stock", "stock", "costs.sh none classic poll")

    for run, peer, limit in (("classic", "classic xenoprof", 1), ("poll", "`poll`", 1 / 20)):
        print_ratio("Instructions per flat sample", "{:,.0f}", ours.per_sample("counters"),
                    stock.per_sample(run), peer, limit)
    print_ratio("Of these, on the guest's own CPU time", "{:,.0f}", ours.per_sample("counters", "cpu"),
                stock.per_sample("classic", "cpu"), "classic xenoprof", None)
    print_ratio("Instructions per flat sample, with the waits and the back ends' guests", "{:,.0f}",
                ours.per_sample("counters"), ours.per_sample("no-waits"), "without", 1.1)
    for run, what, limit in (("counters", "at 1 kHz", 0.2), ("stacks", "at 1 kHz with `-g`", 1),
                             ("service", "under `rotate`, at 19 Hz", 0.02),
                             ("again", "with no profiler: the noise", 0)):
        for clock, place in (("cpu", "on a CPU of its own"), ("elapsed", "sharing one CPU with dom0")):
            slowdown = ours.slowdown(run, clock)
            print_row(f"Guest slowdown {what}, {place}", "", "no profiling", f"{slowdown:.3f}%",
                      f"{limit}%" if limit else "", slowdown <= limit)


def inspection() -> None:
    """Over twelve seconds, in which the guest is always busy."""
    host = Host("inspection", lab_build("xen", "n") / "xen.gz", "inspection.sh")
    passive, inspected = (100 * host[f"{run}.dom0"] / 12e9 for run in ("passive", "inspected"))
    is_named = samples_of(host.out / "inspected.xenoprof", "--symbol", "user_seventy") > 0
    print_row("Share of a CPU that dom0 takes at 1 kHz, inspecting a steady guest", f"{inspected:.3f}%",
              f"not inspecting: {passive:.3f}%", f"{inspected - passive:+.3f}%", "+0.2%",
              is_named and inspected - passive <= 0.2)


def nmi_timer() -> None:
    """All CPUs are sampled while the guest works on one, and the clock counts the instructions of all."""
    for cpus in (2, 8):
        host = Host("nmi-timer", lab_build("xen", "n") / "xen.gz", "costs.sh none nmi-timer", "plain", cpus)
        print_row(f"Instructions per sample of the NMI timer, on {cpus} CPUs",
                  f"{host.per_sample('nmi-timer') / cpus:,.0f}", "", "")
