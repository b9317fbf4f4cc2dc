# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Debian's own Xen, and no option but those of a first try.
need web cache
keep before xen-livepatch list
guest-run web 'insmod /in/6.1/split.ko'
guest-run cache 'insmod /in/6.12/split.ko own=1'
xenoprof record --session-dir . --session split -g --active web 2>split.err &
recording=$!
wait_for_samples split 5200 --domain web,cache --symbol memchr,strnlen,memscan,split_fifty,split_thirty,split_twenty
keep during xen-livepatch list
kill $recording
wait $recording
keep after xen-livepatch list
guest-run web 'rmmod split'
guest-run cache 'rmmod split'

keep stacks record stacks -g --active web -- sh -c \
	"guest-run cache 'timeout 5 /in/bin/cpuid 100000000' & guest-run web 'timeout 5 /in/bin/chain calls'; wait"
keep stat xenoprof stat --duration 1
keep doctor xenoprof doctor
keep last xen-livepatch list
