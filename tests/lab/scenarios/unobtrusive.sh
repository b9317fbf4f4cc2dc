# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db cache
forget_kernels
keep rest /in/abi_probe cpus
record first --duration 5
record second --duration 5

# The rotation's own rate is too low to tell, so another recording watches.
xenoprof rotate --every 5s --session-dir rotation 2>rotate.err &
wait_for grep -q sampling rotate.err
record timeline --duration 64
kill $!
wait $!
