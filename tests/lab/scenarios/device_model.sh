# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Each read of a PCI device's registers is a round trip to the guest's QEMU.
guest-start emulated hvm 6.1 bare
guest-run emulated 'while :; do cat /sys/bus/pci/devices/*/config; done >/dev/null &'
keep pid xenstore-read "/local/domain/$(xl domid emulated)/image/device-model-pid"
record emulated --duration 6
xl destroy emulated
