# SPDX-License-Identifier: GPL-2.0-or-later
# Counts words, without end.
while (1) {
    my %counts;
    $counts{$_}++ for join(" ", map { "word" . $_ % 97 } 1 .. 2000) =~ /\w+/g;
}
