# SPDX-License-Identifier: GPL-2.0-or-later
"""The right answers for a window of a made-up host, and how far a session can tell them."""
from collections import Counter

from true_host import IDLE, INSTRUCTIONS_PER_CYCLE, SECOND, SLICE, TICK, UNWANTED

NEVER = 2**63


def blur_of(recording):
    """How much too early a released file puts what follows a pause: it goes by the last sample."""
    for before, span in zip(recording.spans, recording.spans[1:]):
        if recording.is_released and span.since > before.until:
            return span.since, span.until - span.samples[-1].time
    return NEVER, 0


class Window:
    """Its times are in seconds, by the name of the domain.

    Counts are known only from flush to flush, and a sample only to its period. So each figure has
    a slack, which is 0 where spans are whole and their times are known.
    """

    def __init__(self, host, since=0, until=NEVER):
        self.host, self.since, self.until = host, since, until
        self.samples = []
        self.seconds = self.host_seconds = self.blur = 0
        self.work, self.asleep, self.unseen, self.slack = Counter(), Counter(), Counter(), Counter()
        # Of the spans that lie in it whole, and of all that it touches.
        self.least_missing = {"lost": Counter(), "filtered": Counter()}
        self.most_missing = {"lost": Counter(), "filtered": Counter()}
        for recording in host.recordings:
            blurred_from, blur = blur_of(recording)
            for span in recording.spans:
                self.add_span(recording, span, blur if span.since >= blurred_from else 0)
        # What is put in the wrong place for a domain is missing from the idle time there.
        self.slack[IDLE] = self.slack.total()

    def overlap(self, since, until):
        return max(min(until, self.until) - max(since, self.since), 0) / SECOND

    def add_span(self, recording, span, blur):
        cuts = sum(span.since - blur < edge < span.until + blur for edge in (self.since, self.until))
        seconds = self.overlap(span.since, span.until)
        if not seconds and not cuts:
            return
        self.seconds += seconds
        self.host_seconds += seconds * recording.cpus
        self.blur += cuts * blur / SECOND
        self.samples += [sample for sample in span.samples if self.since <= sample.time < self.until]
        for run in span.runs:
            part = self.overlap(run.time, run.time + SLICE)
            (self.asleep if run.is_asleep else self.work)[run.domain] += part
            self.unseen[run.domain] += part * run.is_unseen
        for kind in self.most_missing:
            self.most_missing[kind] += getattr(span, kind)
            if not cuts:
                self.least_missing[kind] += getattr(span, kind)
        for name in INSTRUCTIONS_PER_CYCLE:
            if cuts:
                self.slack[name] += self.doubt(recording, span, name, cuts, blur) / SECOND
            # A sample that a blur puts into the next span gets that span's length of a tick.
            if blur and self.host.falls_short:
                self.slack[name] += self.host.vcpus.get(name, recording.cpus) * (blur + TICK) / SECOND

    def doubt(self, recording, span, name, cuts, blur):
        """All of the span's time that has no sample, and for each vCPU a period at each end and cut."""
        host = self.host
        is_unwanted = host.filters and name == UNWANTED
        unsampled = sum(SLICE for run in span.runs if run.domain == name and (run.is_unseen or is_unwanted))
        periods = span.lost[name] + host.vcpus.get(name, recording.cpus) * (cuts + 2 * (not host.has_timer))
        return unsampled + periods * host.resolution + 2 * blur * host.vcpus.get(name, recording.cpus)

    def lost_seconds(self, name):
        """At most."""
        return self.most_missing["lost"][name] * self.host.resolution / SECOND

    def options(self, prefix="--"):
        """A single file is asked by offsets. A rotation is read whole only if there is a window."""
        def moment(ns):
            if self.host.is_rotation:
                return f"@{ns // SECOND}.{ns % SECOND:09}"
            return f"+{max(ns - self.host.recordings[0].started, 0) / SECOND}s"

        needs_since = self.since or self.host.is_rotation or prefix != "--"
        return [f"{prefix}since={moment(self.since)}"] * bool(needs_since) + \
            [f"{prefix}until={moment(self.until)}"] * (self.until != NEVER)
