# SPDX-License-Identifier: GPL-2.0-or-later
"""The lab's model of the counters, judged by Linux's drivers and perf, with no Xen."""
import re

import pytest

from checks import assert_split, on_hosts

DRIVERS = {"linux-intel": "Intel PMU driver", "linux-amd": "AMD PMU driver",
           "linux-amd-v2": "AMD PMU driver"}


def counts(result):
    return {row[2]: float(row[0]) for row in (line.split(",") for line in result.stderr.splitlines())}


@on_hosts("linux_perf", full=DRIVERS)
def test_linux_drives_the_model(evidence, host):
    messages = evidence.command("messages").stdout
    assert DRIVERS[host] in messages
    assert not re.search("unchecked MSR access|NMI received|Broken PMU", messages)

    stat, sleep, spin = (counts(evidence.command(name)) for name in ("stat", "sleep", "spin"))
    print(stat, sleep, spin)
    assert stat["instructions"] / stat["cycles"] == pytest.approx(0.75, rel=0.02)
    assert 1.9e9 < stat["cycles"]
    assert 0 < sleep["cycles"] < 0.25 * stat["cycles"]
    assert 0.5 * spin["cycles"] < spin["cycles:u"] < spin["cycles"]

    rows = re.findall(r"% +(\d+) +\[k\] (split_\w+)", evidence.command("report").stdout)
    assert_split({name: int(count) for count, name in rows},
                 ["split_fifty", "split_thirty", "split_twenty"])
