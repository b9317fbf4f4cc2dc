# SPDX-License-Identifier: GPL-2.0-or-later
"""A generated host whose guests wait, block and load dom0, by known amounts."""
from fixtures import TEXT, domain, samples

SECOND = 10**9
WEB, BATCH, DB, HELD = 1, 2, 3, 4


def image(domid, *names):
    return {"type": "image", "domid": domid, "name": "vmlinux", "start": hex(TEXT), "end": hex(TEXT + 0x1000),
            "symbols": [[hex(TEXT + 0x100 * i), 0x100, name] for i, name in enumerate(names)]}


def vcpu(domid, number=0, **shares):
    return {"domid": domid, "vcpu": number,
            **{f"{state}_ns": round(share * SECOND) for state, share in shares.items()}}


def behind(domid, holder, share):
    return {"domid": domid, "behind": {"domid": holder}, "behind_ns": round(share * SECOND)}


def vcpus(second, *counts):
    return {"type": "vcpus", "from_ns": second * SECOND, "until_ns": (second + 1) * SECOND,
            "counts": list(counts)}


def scheduling(domid, **more):
    return {"type": "scheduling", "domid": domid, "scheduler": "credit2", "weight": 256, "affinity": "all",
            **more}


def frame(seconds=10):
    """100 samples are a second of one CPU."""
    return [{"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 4, "started": 1772375400},
            domain(0, "Domain-0", vcpus=1), domain(0x7fff, "idle"),
            {"type": "end", "elapsed_ns": seconds * SECOND, "ticks": 100 * seconds}]


def one_second(second):
    """In the first five seconds web has its CPU to itself."""
    time, crowded = {"time_ns": second * SECOND + SECOND // 2}, second >= 5
    for_db = {"serves": {"domid": DB}, **time}
    yield vcpus(second, vcpu(0, running=0.5, blocked=0.5),
                vcpu(WEB, running=0.2, runnable=0.8) if crowded else vcpu(WEB, running=1),
                vcpu(BATCH, running=0.8, runnable=0.2) if crowded else vcpu(BATCH, timer=1),
                vcpu(DB, running=0.1, disk=0.6, network=0.2, timer=0.1), vcpu(DB, 1, offline=1),
                vcpu(HELD, running=0.25, capped=0.75),
                *([behind(WEB, BATCH, 0.6), behind(WEB, 0, 0.2), behind(BATCH, WEB, 0.3),
                   {"domid": WEB, "delay_us": 1500, "wake_ups": 3}] if crowded else []))
    yield from samples(20 if crowded else 100, WEB, **time) + samples(10, DB, **time) + samples(25, HELD,
                                                                                                **time)
    yield from samples(25, 0, TEXT, **time) + samples(5, 0, TEXT + 0x200, service="disk", **for_db)
    yield from samples(20, 0, TEXT + 0x100, service="network", **for_db)
    if crowded:
        waiter = {"waiter": {"domid": WEB}, **time}
        yield from samples(45, BATCH, TEXT, **waiter) + samples(15, BATCH, TEXT + 0x100, **waiter)
        yield from samples(20, BATCH, TEXT + 0x200, **time)


def crowded_host():
    return [*frame(), domain(WEB, "web", vcpus=1), domain(BATCH, "batch", vcpus=1), domain(DB, "db", vcpus=2),
            domain(HELD, "held", vcpus=1), image(0, "other", "xenvif_poll", "xen_blkif_schedule"),
            image(BATCH, "crunch", "shuffle", "alone"), scheduling(WEB, affinity="1"), scheduling(BATCH),
            scheduling(BATCH, affinity="1", time_ns=5 * SECOND), scheduling(HELD, cap=25),
            *(line for second in range(10) for line in one_second(second))]
