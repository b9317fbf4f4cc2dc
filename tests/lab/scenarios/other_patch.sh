# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# An unrelated live patch, which changes the version that Xen tells.
export discreet=--no-guest-memory
extra() {
	xl info xen_extra
}

patch() {
	xen-livepatch "$@" bystander
}

upload() {
	xen-livepatch upload bystander /in/bystander.livepatch
}

take_out() {
	patch revert && patch unload
}

upload
patch apply
start beneath
keep under-ours extra
keep revert-beneath patch revert
xenoprof stop
keep ours-gone xen-livepatch list
take_out

start during
upload
keep apply patch apply
keep replace patch replace
keep refused extra
xen-livepatch apply bystander --nodeps
keep over-ours extra
take_out
keep reverted xenoprof status --format json
sleep 1
xenoprof stop

start buried
upload
xen-livepatch apply bystander --nodeps
xenoprof stop
record while-buried --duration 1
keep doctor xenoprof doctor
take_out
keep mended xenoprof doctor

upload
patch replace
keep afterwards extra
take_out
keep last xen-livepatch list
