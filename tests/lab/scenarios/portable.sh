# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# dom0 is left with no shared library at all, so nothing of Xen's own tools works afterwards.
need web
guest-run web 'insmod /in/6.1/split.ko'
keep misfit /in/other-release/xenoprof record --duration 1
/in/portable/xenoprof record --session-dir . --session renamed --no-guest-memory -- sh -c 'xl rename web shop; sleep 2'
xl rename shop web
find /lib /lib64 /in/bin -name '*.so*' -exec rm {} +
rm /bin/xenoprof
cp /in/portable/xenoprof /bin/
keep xl xl list

old() {
	/in/bin/old_linux "$@"
}

old xenoprof start --session-dir . --session old -g --active web
wait_for_samples old 5200 --domain web --symbol memchr,strnlen,memscan
keep top old xenoprof top --batch --iterations 1
ifconfig lo up
old xenoprof serve --listen 127.0.0.1:6060 &
wait_for wget -qO metrics http://127.0.0.1:6060/metrics
kill $!
old xenoprof stop
keep report old xenoprof report --session-dir . --session old --format json
keep annotate old xenoprof annotate --session-dir . --session old --vmlinux web=/kernels/6.1/boot.elf memchr
keep exits old xenoprof exits --duration 1
keep opreport old env -u HOME /in/portable/opreport --session-dir=. session:old
